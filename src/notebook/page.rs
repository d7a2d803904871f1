//! A notebook as one HTML page that needs nothing else: no scripts, no fonts and no requests.

use super::Notebook;
use super::ipynb::Cell;
use crate::display::html::escaped;
use crate::display::{Document, markdown};

const STYLE: &str = include_str!("page.css");

fn first_heading(notebook: &Notebook) -> Option<String> {
    let mut prose = notebook.cells().filter(|cell| cell.kind == "markdown");
    prose.find_map(|cell| {
        cell.source
            .lines()
            .find_map(|line| line.strip_prefix("# "))
            .map(str::to_owned)
    })
}

fn cell_html(cell: Cell) -> String {
    match cell.kind {
        "markdown" => format!(
            "<div class=\"prose\">\n{}</div>\n",
            markdown::html(&cell.source)
        ),
        "code" => {
            let output =
                |document: &Document| format!("<div class=\"output\">{}</div>\n", document.html());
            let outputs: String = cell.shown.iter().map(output).collect();
            format!(
                "<pre class=\"statement\">{}</pre>\n{outputs}",
                escaped(&cell.source)
            )
        }
        _ => format!("<pre>{}</pre>\n", escaped(&cell.source)),
    }
}

pub(super) fn html(notebook: &Notebook) -> String {
    let title = escaped(first_heading(notebook).as_deref().unwrap_or("logitlab"));
    let body: String = notebook
        .cells()
        .filter(|cell| !cell.source.trim().is_empty())
        .map(cell_html)
        .collect();
    format!(
        "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n\
         <meta name=\"viewport\" content=\"width=device-width\">\n\
         <meta http-equiv=\"Content-Security-Policy\" \
         content=\"default-src 'none'; style-src 'unsafe-inline'; img-src data:\">\n\
         <title>{title}</title>\n<style>\n{STYLE}</style>\n</head>\n\
         <body>\n{body}</body>\n</html>\n"
    )
}
