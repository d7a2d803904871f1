//! Reads a saved notebook's cell as self-contained text, with its attachments embedded.

use super::media::svg_address;
use percent_encoding::percent_decode_str;
use serde_json::Value as Json;

const SCHEME: &str = "attachment:";
/// What can follow an address in Markdown or in a tag. A name may hold these too, as "plot (1).png"
/// does.
const ADDRESS_ENDS: [char; 5] = [')', '"', '\'', '>', ' '];

/// Text that a notebook stores either as one string or as a list of lines.
fn joined(text: &Json) -> String {
    match text {
        Json::Array(lines) => lines.iter().filter_map(Json::as_str).collect(),
        other => other.as_str().unwrap_or_default().to_owned(),
    }
}

/// The `data:` address of the image among an attachment's forms.
fn image_address(forms: &Json) -> Option<String> {
    let (mime, content) = forms
        .as_object()?
        .iter()
        .find(|(mime, _)| mime.starts_with("image/"))?;
    let content = joined(content);
    // An SVG may be stored as its text. All else is base64, which has no `<`.
    if content.contains('<') {
        return Some(svg_address(&content));
    }
    Some(format!(
        "data:{mime};base64,{}",
        content.split_whitespace().collect::<String>()
    ))
}

/// Replaces the attachment's name at the start of `text`, which may be percent-encoded, with the
/// image itself.
fn with_image(text: &str, attachments: &Json) -> Option<String> {
    let line = text.lines().next()?;
    let mut ends = line
        .match_indices(ADDRESS_ENDS)
        .map(|(end, _)| end)
        .chain([line.len()]);
    ends.find_map(|end| {
        let (name, rest) = text.split_at(end);
        let forms = attachments
            .get(name)
            .or_else(|| attachments.get(&*percent_decode_str(name).decode_utf8_lossy()))?;
        Some(image_address(forms)? + rest)
    })
}

/// A cell's source, with the images that were pasted into it written in as `data:` addresses.
pub(crate) fn source(cell: &Json) -> String {
    let source = joined(&cell["source"]);
    let mut pieces = source.split(SCHEME);
    let start = pieces.next().unwrap_or_default().to_owned();
    let resolved = |piece| {
        with_image(piece, &cell["attachments"]).unwrap_or_else(|| format!("{SCHEME}{piece}"))
    };
    std::iter::once(start).chain(pieces.map(resolved)).collect()
}
