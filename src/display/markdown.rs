//! Converts Markdown to HTML that runs none of its author's markup and makes no network request.

use super::html::{SCROLLING_BOX, escaped, printable_lines};
use super::math;
use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};
use pulldown_latex::config::DisplayMode;

/// Whether an address is a `data:` image, which needs no request. Inside an `img`, even an SVG
/// cannot run scripts or fetch anything.
fn is_embedded(address: &str) -> bool {
    address.starts_with("data:image/")
}

/// The value of an attribute in the text of a tag.
fn attribute<'a>(tag: &'a str, name: &str) -> Option<&'a str> {
    let (_, rest) = tag.split_once(&format!(" {name}="))?;
    match rest.chars().next()? {
        quote @ ('"' | '\'') => rest[1..].split(quote).next(),
        _ => rest.split([' ', '>']).next(),
    }
}

/// An `img` tag of an embedded image, written anew with its description and width alone.
fn rebuilt_image(tag: &str) -> Option<String> {
    let tag = tag.replace('\n', " ");
    let source =
        attribute(tag.strip_prefix("<img")?, "src").filter(|address| is_embedded(address))?;
    let kept = |name: &str| Some(format!(" {name}=\"{}\"", escaped(attribute(&tag, name)?)));
    Some(format!(
        "<img src=\"{}\"{}>",
        escaped(source),
        ["alt", "width"]
            .into_iter()
            .filter_map(kept)
            .collect::<String>()
    ))
}

/// Raw HTML stays text, except for `img`, which is the only way to give a pasted image a size.
fn raw_html<'a>(html: &str) -> Vec<Event<'a>> {
    let mut events = Vec::new();
    for piece in html.split_inclusive('>') {
        let (text, tag) = piece.split_at(piece.rfind('<').unwrap_or(0));
        events.push(Event::Text(text.to_owned().into()));
        events.push(match rebuilt_image(tag) {
            Some(image) => Event::InlineHtml(image.into()),
            None => Event::Text(tag.to_owned().into()),
        });
    }
    events
}

fn is_safe_link(address: &str) -> bool {
    !address.contains(':')
        || ["http://", "https://", "mailto:"]
            .iter()
            .any(|scheme| address.starts_with(scheme))
}

/// Embedded images are kept, and any other becomes a link. Only web and relative links lead
/// anywhere.
pub(crate) fn html(source: &str) -> String {
    let source = printable_lines(source);
    let options = Options::ENABLE_MATH | Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH;
    let mut events = Vec::new();
    // A stack of the closing markup for the images and links that are open.
    let mut ends = Vec::new();
    for event in Parser::new_ext(&source, options) {
        match event {
            Event::Html(html) | Event::InlineHtml(html) => events.extend(raw_html(&html)),
            Event::InlineMath(latex) => events.push(Event::InlineHtml(
                math::html(&latex, DisplayMode::Inline).into(),
            )),
            Event::DisplayMath(latex) => events.push(Event::InlineHtml(
                math::html(&latex, DisplayMode::Block).into(),
            )),
            Event::Start(Tag::Image { ref dest_url, .. }) if is_embedded(dest_url) => {
                events.push(event);
                ends.push(TagEnd::Image);
            }
            Event::Start(
                Tag::Link {
                    link_type,
                    dest_url,
                    title,
                    id,
                }
                | Tag::Image {
                    link_type,
                    dest_url,
                    title,
                    id,
                },
            ) => {
                let dest_url = if is_safe_link(&dest_url) {
                    dest_url
                } else {
                    "#".into()
                };
                events.push(Event::Start(Tag::Link {
                    link_type,
                    dest_url,
                    title,
                    id,
                }));
                ends.push(TagEnd::Link);
            }
            Event::End(TagEnd::Image | TagEnd::Link) => events.extend(ends.pop().map(Event::End)),
            Event::Start(Tag::Table(_)) => {
                events.extend([Event::Html(SCROLLING_BOX.into()), event])
            }
            Event::End(TagEnd::Table) => events.extend([event, Event::Html("</div>\n".into())]),
            other => events.push(other),
        }
    }
    let mut html = String::new();
    pulldown_cmark::html::push_html(&mut html, events.into_iter());
    html
}
