//! A plotters backend that writes SVG. plotters' own has no view box, dashes or animation, does
//! not hold text to a width, and marks opacity in a way that is slow to rasterise.

use super::canvas::{Canvas, FONT_SIZE_PER_EM};
use super::figure::Figure;
use super::{font, layout};
use plotters::prelude::DrawingArea;
use plotters_backend::text_anchor::HPos;
use plotters_backend::{
    BackendColor, BackendCoord, BackendStyle, BackendTextStyle, DrawingBackend, DrawingErrorKind,
    FontStyle, FontTransform,
};
use std::cell::RefCell;
use std::fmt::{self, Display, Write};
use std::rc::Rc;

/// plotters' coordinates are whole numbers, so the figure is drawn this much larger and the view
/// box shrinks it again.
const OVERSIZE: f64 = 10.0;
/// An animation's frames share this many seconds, but none is shown for longer than the next.
const ANIMATION_SECONDS: f64 = 7.0;
const MAX_FRAME_SECONDS: f64 = 0.7;
/// The last frame stays this much longer before the animation repeats.
const PAUSE_SECONDS: f64 = 2.0;

type Drawn = Result<(), DrawingErrorKind<fmt::Error>>;

/// An SVG document as it is written.
pub(super) struct SvgBackend {
    document: String,
    view_box: (u32, u32),
}

impl SvgBackend {
    /// Starts a group whose lines are dashed with these lengths on and off.
    pub fn open_dashed(&mut self, lengths: &[f64]) {
        let lengths: Vec<String> = lengths
            .iter()
            .map(|length| format!("{length:.0}"))
            .collect();
        self.document += &format!("<g stroke-dasharray=\"{}\">\n", lengths.join(" "));
    }

    /// Starts a group that is visible only for its turn in an animation, which needs no script.
    /// A viewer that cannot animate shows the last frame.
    pub fn open_frame(&mut self, number: usize, frames: usize) {
        let turn = (ANIMATION_SECONDS / frames as f64).min(MAX_FRAME_SECONDS);
        let seconds = turn * frames as f64 + PAUSE_SECONDS;
        let start = turn * number as f64 / seconds;
        let (visibility, end) = if number + 1 == frames {
            ("visible", 1.0)
        } else {
            ("hidden", turn * (number + 1) as f64 / seconds)
        };
        self.document += &format!(
            "<g visibility=\"{visibility}\">\n\
             <animate attributeName=\"visibility\" values=\"hidden;visible;hidden\" \
             keyTimes=\"0;{start:.4};{end:.4}\" calcMode=\"discrete\" dur=\"{seconds:.2}s\" \
             repeatCount=\"indefinite\"/>\n"
        );
    }

    /// Ends the group that was started last.
    pub fn close_group(&mut self) {
        self.document += "</g>\n";
    }

    fn element(&mut self, markup: fmt::Arguments) -> Drawn {
        writeln!(self.document, "{markup}").map_err(DrawingErrorKind::DrawingError)
    }
}

/// The attributes that give a `fill` or a `stroke` its colour. Plain `opacity` would make the
/// rasteriser build a layer for each shape.
fn paint(part: &'static str, colour: BackendColor) -> impl Display {
    fmt::from_fn(move |f| {
        let (red, green, blue) = colour.rgb;
        write!(f, "{part}=\"#{red:02X}{green:02X}{blue:02X}\"")?;
        if colour.alpha < 1.0 {
            write!(f, " {part}-opacity=\"{:.3}\"", colour.alpha)?;
        }
        Ok(())
    })
}

/// The attributes of a shape that is filled, or else outlined.
fn shape_style(style: &impl BackendStyle, filled: bool) -> impl Display {
    let colour = style.color();
    let width = style.stroke_width();
    fmt::from_fn(move |f| {
        if filled {
            return paint("fill", colour).fmt(f);
        }
        let stroke = paint("stroke", colour);
        write!(f, "fill=\"none\" {stroke} stroke-width=\"{width}\"")
    })
}

fn coordinates(points: impl IntoIterator<Item = BackendCoord>) -> impl Display {
    let points: Vec<BackendCoord> = points.into_iter().collect();
    fmt::from_fn(move |f| points.iter().try_for_each(|(x, y)| write!(f, "{x},{y} ")))
}

fn escaped(text: &str) -> String {
    text.replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
        .replace('"', "&quot;")
        .replace('\'', "&apos;")
}

impl DrawingBackend for SvgBackend {
    type ErrorType = fmt::Error;

    fn get_size(&self) -> (u32, u32) {
        self.view_box
    }

    fn ensure_prepared(&mut self) -> Drawn {
        Ok(())
    }

    fn present(&mut self) -> Drawn {
        Ok(())
    }

    fn draw_pixel(&mut self, (x, y): BackendCoord, colour: BackendColor) -> Drawn {
        self.fill_polygon([(x, y), (x + 1, y), (x + 1, y + 1), (x, y + 1)], &colour)
    }

    fn draw_path<S: BackendStyle, I: IntoIterator<Item = BackendCoord>>(
        &mut self,
        path: I,
        style: &S,
    ) -> Drawn {
        let style = shape_style(style, false);
        let points = coordinates(path);
        self.element(format_args!("<polyline {style} points=\"{points}\"/>"))
    }

    fn fill_polygon<S: BackendStyle, I: IntoIterator<Item = BackendCoord>>(
        &mut self,
        corners: I,
        style: &S,
    ) -> Drawn {
        let style = shape_style(style, true);
        let points = coordinates(corners);
        self.element(format_args!("<polygon {style} points=\"{points}\"/>"))
    }

    fn draw_circle<S: BackendStyle>(
        &mut self,
        (x, y): BackendCoord,
        radius: u32,
        style: &S,
        filled: bool,
    ) -> Drawn {
        let style = shape_style(style, filled);
        self.element(format_args!(
            "<circle cx=\"{x}\" cy=\"{y}\" r=\"{radius}\" {style}/>"
        ))
    }

    /// Text is centred on its height, which is the only way that a [`Canvas`] places it.
    fn draw_text<S: BackendTextStyle>(
        &mut self,
        text: &str,
        style: &S,
        (x, y): BackendCoord,
    ) -> Drawn {
        let size = style.size() / FONT_SIZE_PER_EM;
        let bold = matches!(style.style(), FontStyle::Bold);
        let anchor = match style.anchor().h_pos {
            HPos::Left => "start",
            HPos::Center => "middle",
            HPos::Right => "end",
        };
        let mut attributes = format!(
            "x=\"{x}\" y=\"{y}\" dy=\"0.5ex\" text-anchor=\"{anchor}\" font-family=\"{}\" \
             font-size=\"{size:.0}\" {}",
            style.family().as_str(),
            paint("fill", style.color())
        );
        if bold {
            attributes += " font-weight=\"bold\"";
        }
        if matches!(style.transform(), FontTransform::Rotate270) {
            attributes += &format!(" transform=\"rotate(270, {x}, {y})\"");
        }
        // A viewer that lacks our font may use a wider one, so the text is held to the width that
        // it was laid out for.
        if let Some(width) = font::drawn_width(text, size, bold) {
            attributes += &format!(" textLength=\"{width:.0}\" lengthAdjust=\"spacingAndGlyphs\"");
        }
        self.element(format_args!(
            "<text {attributes}>\n{}\n</text>",
            escaped(text)
        ))
    }
}

/// A self-contained SVG document of a figure.
pub(super) fn draw(figure: &Figure, pixels: (u32, u32), font_size: Option<f64>) -> String {
    let page = layout::Page::of(pixels, font_size);
    let (width, height) = pixels;
    let box_width = (page.width * OVERSIZE).round() as u32;
    let box_height = (page.height * OVERSIZE).round() as u32;
    let backend = Rc::new(RefCell::new(SvgBackend {
        document: format!(
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{width}\" height=\"{height}\" \
             viewBox=\"0 0 {box_width} {box_height}\" role=\"img\" stroke-linejoin=\"round\" \
             style=\"max-width:100%;height:auto\">\n"
        ),
        view_box: (box_width, box_height),
    }));
    let area = DrawingArea::from(&backend);
    let canvas = Canvas {
        area: &area,
        scale: OVERSIZE,
        pen: page.pen,
        svg: Some(&backend),
    };
    layout::draw(&canvas, figure, page).expect("writing to a string cannot fail");
    std::mem::take(&mut backend.borrow_mut().document) + "</svg>\n"
}
