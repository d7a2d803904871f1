//! Embeds the glyphs that a PDF uses, with the map back to text that lets it be selected.

use crate::base::{Error, Result};
use pdf_writer::types::{CidFontType, FontFlags, SystemInfo, UnicodeCmap};
use pdf_writer::{Filter, Finish, Name, Pdf, Rect, Ref, Str};
use resvg::usvg::FontData;
use std::collections::BTreeMap;
use subsetter::GlyphRemapper;
use ttf_parser::{Face, GlyphId, name_id};

/// Says that a glyph's code is its number in the embedded font.
const IDENTITY: SystemInfo = SystemInfo {
    registry: Str(b"Adobe"),
    ordering: Str(b"Identity"),
    supplement: 0,
};
/// PDF requires a width of stems, which is used only to imitate a font that is not embedded.
const STEM_WIDTH: f32 = 80.0;

/// The part of a font that is in use.
pub(super) struct Subset<'a> {
    font: &'a FontData,
    face: Face<'a>,
    glyphs: GlyphRemapper,
    /// The text that each code stands for.
    texts: BTreeMap<u16, String>,
}

fn unusable(cause: impl std::fmt::Display) -> Error {
    Error::new(format!(
        "a font that this plot's text needs cannot be put in a PDF ({cause}); save the plot as \
         .svg or .png"
    ))
}

impl<'a> Subset<'a> {
    pub fn of(font: &'a FontData) -> Result<Self> {
        Ok(Self {
            font,
            face: Face::parse(font.as_bytes(), font.index).map_err(unusable)?,
            glyphs: GlyphRemapper::new(),
            texts: BTreeMap::new(),
        })
    }

    pub fn units_per_em(&self) -> f32 {
        f32::from(self.face.units_per_em())
    }

    /// Takes in a glyph that stands for `text`. Returns the code that draws it.
    pub fn code(&mut self, glyph: u16, text: &str) -> u16 {
        let code = self.glyphs.remap(glyph);
        // Code 0 is the empty box, which stands for every character that no font has.
        if code != 0 && !text.is_empty() {
            self.texts.entry(code).or_insert_with(|| text.to_owned());
        }
        code
    }

    /// A length in thousandths of an em, as PDF has them.
    fn thousandths(&self, length: impl Into<f32>) -> f32 {
        1000.0 * length.into() / self.units_per_em()
    }

    /// The font's name, after the six capitals that tell this subset from others in a manuscript.
    fn name(&self, program: &[u8]) -> String {
        let mut checksum = flate2::Crc::new();
        checksum.update(program);
        let tag: String = (0..6)
            .map(|place| char::from(b'A' + (checksum.sum() / 26u32.pow(place) % 26) as u8))
            .collect();
        let names = self.face.names().into_iter();
        let name = names
            .filter(|name| name.name_id == name_id::POST_SCRIPT_NAME)
            .find_map(|name| name.to_string());
        format!("{tag}+{}", name.as_deref().unwrap_or("Font"))
    }

    /// Writes the font's objects, numbering them from `ids`. Returns the one that a page refers to.
    pub fn embed(
        &self,
        pdf: &mut Pdf,
        ids: &mut Ref,
        deflated: fn(&[u8]) -> Result<Vec<u8>>,
    ) -> Result<Ref> {
        let [font, descendant, descriptor, file, unicode] = std::array::from_fn(|_| ids.bump());
        let program = subsetter::subset(self.font.as_bytes(), self.font.index, &self.glyphs)
            .map_err(unusable)?;
        let name = self.name(&program);
        let name = Name(name.as_bytes());
        let is_cff = self.face.tables().cff.is_some();
        pdf.type0_font(font)
            .base_font(name)
            .encoding_predefined(Name(b"Identity-H"))
            .descendant_font(descendant)
            .to_unicode(unicode);

        let mut cid_font = pdf.cid_font(descendant);
        cid_font
            .base_font(name)
            .system_info(IDENTITY)
            .font_descriptor(descriptor);
        if is_cff {
            cid_font.subtype(CidFontType::Type0);
        } else {
            cid_font.subtype(CidFontType::Type2);
            cid_font.cid_to_gid_map_predefined(Name(b"Identity"));
        }
        let widths = self.glyphs.remapped_gids().map(|glyph| {
            self.thousandths(self.face.glyph_hor_advance(GlyphId(glyph)).unwrap_or(0))
        });
        cid_font.widths().consecutive(0, widths);
        cid_font.finish();

        let bounds = self.face.global_bounding_box();
        let [left, bottom, right, top] = [bounds.x_min, bounds.y_min, bounds.x_max, bounds.y_max]
            .map(|edge| self.thousandths(edge));
        let cap_height = self.face.capital_height().unwrap_or(self.face.ascender());
        let mut description = pdf.font_descriptor(descriptor);
        description
            .name(name)
            .flags(FontFlags::SYMBOLIC)
            .bbox(Rect::new(left, bottom, right, top))
            .italic_angle(self.face.italic_angle())
            .ascent(self.thousandths(self.face.ascender()))
            .descent(self.thousandths(self.face.descender()))
            .cap_height(self.thousandths(cap_height))
            .stem_v(STEM_WIDTH);
        if is_cff {
            description.font_file3(file);
        } else {
            description.font_file2(file);
        }
        description.finish();

        let compressed = deflated(&program)?;
        let mut stream = pdf.stream(file, &compressed);
        stream.filter(Filter::FlateDecode);
        if is_cff {
            stream.pair(Name(b"Subtype"), Name(b"OpenType"));
        } else {
            stream.pair(Name(b"Length1"), program.len() as i32);
        }
        stream.finish();

        let mut texts = UnicodeCmap::new(Name(b"Custom"), IDENTITY);
        for (&code, text) in &self.texts {
            texts.pair_with_multiple(code, text.chars());
        }
        pdf.cmap(unicode, &texts.finish());
        Ok(font)
    }
}
