//! Code in messages, as pages and notebooks show it.

use crate::support::*;
use logitlab::display::{Document, Terminal};
use logitlab::session::Session;

fn error(message: &str) -> Document {
    Document::of_error(&logitlab::Error::new(message), "", None)
}

#[test]
fn code_is_set_as_code_and_quoted_names_keep_their_backticks() {
    for (message, html) in [
        (
            "`fit` has no `l3=`; try `l2=`?",
            "<code>fit</code> has no <code>l3=</code>; try <code>l2=</code>?",
        ),
        (
            "expected `(` or `)` (`.` is all)",
            "expected <code>(</code> or <code>)</code> (<code>.</code> is all)",
        ),
        (
            "try `filter `mass (kg)` > 0`.",
            "try <code>filter `mass (kg)` &gt; 0</code>.",
        ),
        (
            "try `log(`a b`)` or ``a b``",
            "try <code>log(`a b`)</code> or <code>`a b`</code>",
        ),
        ("try `head `a\\` b``", "try <code>head `a\\` b`</code>"),
        (
            "as in `my y` ~ . + `my id`, or log(`a b`)",
            "as in `my y` ~ . + `my id`, or log(`a b`)",
        ),
        (
            "O`Brien and O`Neill, \"`é`\", a lone `",
            "O`Brien and O`Neill, &quot;`é`&quot;, a lone `",
        ),
        ("no column `<i>`", "no column <code>&lt;i&gt;</code>"),
    ] {
        let document = error(message);
        assert!(
            document.html().contains(&format!("</b>{html}</div>")),
            "{}",
            document.html()
        );
        assert_eq!(
            document.text(Terminal::default()),
            format!("error: {message}\n")
        );
    }
}

#[test]
fn notes_and_help_show_no_backticks_in_html() -> Test {
    for output in Session::default()
        .run("load penguins; compare sex ~ .; fit lda sex ~ .; help fit; help compare")?
    {
        assert!(
            !output.document.html().contains('`'),
            "{}",
            output.document.html()
        );
    }
    Ok(())
}

#[test]
fn a_traceback_is_bold_and_has_no_colour() {
    let failure = Session::default().run("lod iris").err().unwrap();
    let lines = Document::of_error(&failure, "lod iris", None)
        .traceback()
        .join("\n");
    assert_eq!(
        lines.replace("\x1b[1m", "<").replace("\x1b[0m", ">"),
        "<error: >there is no verb <lod>; did you mean <load>?\n  lod iris\n<  ^^^>"
    );
}
