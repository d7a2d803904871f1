//! Shows values in an evcxr notebook, which reads marked blocks from standard output.

use super::{Block, Media, Terminal, Value};

impl Value {
    /// Shows this inline when it is the last expression of an evcxr cell.
    pub fn evcxr_display(&self) {
        // evcxr keeps one output of each type in a cell, so the whole document goes as one.
        let document = self.document();
        let forms = match &document.blocks[..] {
            [Block::Plot(_)] => document.media().remove(0),
            _ => Media::from([
                ("text/plain".into(), document.text(Terminal::default())),
                ("text/html".into(), document.html()),
            ]),
        };
        for (mime, content) in forms {
            // A label that starts a line must not pass for one of evcxr's own marks.
            println!(
                "EVCXR_BEGIN_CONTENT {mime}\n{}\nEVCXR_END_CONTENT",
                format!("\n{content}")
                    .replace("\nEVCXR_", "\n EVCXR_")
                    .trim_matches('\n')
            );
        }
    }
}
