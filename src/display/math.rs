//! LaTeX as MathML, which needs no script to show.

use super::html::escaped;
use pulldown_latex::config::DisplayMode;
use pulldown_latex::event::{Content, Dimension, DimensionUnit, Event};
use pulldown_latex::{Parser, RenderConfig, Storage, push_mathml};

/// TeX's space between words, in ems.
const WORD_SPACE: f32 = 0.333;

/// The parser gives `~` and `\ ` as the text of an entity, which the writer would escape and so
/// print.
fn with_real_space(event: Event) -> Event {
    match event {
        Event::Content(Content::Text("&nbsp;")) => Event::Space {
            width: Some(Dimension::new(WORD_SPACE, DimensionUnit::Em)),
            height: None,
            depth: None,
        },
        other => other,
    }
}

/// The writer escapes text, but copies the argument of `\operatorname` as it is.
fn holds_markup(event: &Event) -> bool {
    matches!(event, Event::Content(Content::Function(name)) if name.contains(['<', '&']))
}

fn mathml(latex: &str, display_mode: DisplayMode) -> Option<String> {
    let storage = Storage::new();
    let events: Vec<Event> = Parser::new(latex, &storage)
        .collect::<Result<_, _>>()
        .ok()?;
    if events.iter().any(holds_markup) {
        return None;
    }
    let events = events
        .into_iter()
        .map(with_real_space)
        .map(Ok::<_, std::fmt::Error>);
    let mut mathml = String::new();
    push_mathml(
        &mut mathml,
        events,
        RenderConfig {
            display_mode,
            ..RenderConfig::default()
        },
    )
    .ok()?;
    Some(mathml)
}

/// An equation in a box that can scroll, since browsers never wrap one. What cannot be converted is
/// shown as written.
pub(super) fn html(latex: &str, mode: DisplayMode) -> String {
    match mathml(latex, mode) {
        Some(mathml) => format!("<span class=\"scrolls math-{mode}\">{mathml}</span>"),
        None => format!("<code>{}</code>", escaped(latex)),
    }
}
