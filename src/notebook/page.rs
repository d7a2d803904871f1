//! A notebook as one HTML page that needs nothing else: no scripts, no fonts and no requests.

use super::Notebook;
use crate::display::html::{escaped, markdown};

const STYLE: &str = "\
:root { color-scheme: light dark }
body { max-width: 56rem; margin: 2rem auto; padding: 0 1rem; font: 15px/1.5 system-ui, sans-serif }
.statement { margin: 1.2rem 0 .5rem; padding: .5rem .8rem; border-radius: 5px; background: rgba(128,128,128,.13); white-space: pre-wrap }
.statement::before { content: '» '; color: #12966c; font-weight: bold }
.output { margin: .5rem 0 .5rem .8rem; font-size: 14px }
.prose th, .prose td { padding: .2em .7em; text-align: left }
math[display=block] { margin: .7em 0 }";

pub(super) fn html(notebook: &Notebook) -> String {
    let heading = |(kind, source, _): (&str, String, _)| {
        source.lines().find_map(|line| line.strip_prefix("# ")).filter(|_| kind == "markdown").map(str::to_owned)
    };
    let title = escaped(&notebook.cells().find_map(heading).unwrap_or_else(|| "logitlab".into()));
    let mut body = String::new();
    for (kind, source, shown) in notebook.cells().filter(|(_, source, _)| !source.trim().is_empty()) {
        match kind {
            "markdown" => body += &format!("<div class=\"prose\">\n{}</div>\n", markdown(&source)),
            "code" => {
                body += &format!("<pre class=\"statement\">{}</pre>\n", escaped(&source));
                body.extend(shown.iter().map(|document| format!("<div class=\"output\">{}</div>\n", document.html())));
            }
            _ => body += &format!("<pre>{}</pre>\n", escaped(&source)),
        }
    }
    format!(
        "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n<meta name=\"viewport\" content=\"width=device-width\">\n\
         <meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'; img-src data:\">\n\
         <title>{title}</title>\n<style>\n{STYLE}\n</style>\n</head>\n<body>\n{body}</body>\n</html>\n"
    )
}
