//! Pictures in a terminal, by the kitty, iTerm2 or sixel protocol.

use super::query;
use crate::display::Terminal;
use crate::plot::Plot;
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use std::io::IsTerminal;

#[derive(Clone, Copy, PartialEq)]
enum Protocol {
    Kitty,
    Iterm2,
    Sixel,
    Text,
}

/// A cell's width and height in pixels, for a terminal that does not report them.
const ASSUMED_CELL_SIZE: (f64, f64) = (10.0, 20.0);
/// With cells of this many pixels, a plot of the usual size is about a hundred cells wide.
const UNZOOMED_CELL_WIDTH: f64 = 8.0;
/// The rows kept free below a plot, so that the prompt does not scroll its top away.
const PROMPT_ROWS: usize = 2;
/// A plot with fewer rows cannot be read, so in a shorter window it scrolls.
const MIN_PLOT_ROWS: usize = 10;
/// The most base64 that the kitty protocol allows in one escape sequence.
const KITTY_CHUNK: usize = 4096;

/// The terminal's protocol. It is found out at the first plot, so starting up never waits for a
/// terminal's answer.
#[derive(Default)]
pub(super) struct Graphics(Option<Protocol>);

fn variable(name: &str) -> String {
    std::env::var(name).unwrap_or_default()
}

fn is_set(name: &str) -> bool {
    !variable(name).is_empty()
}

/// The protocol, if it is known without asking the terminal: the user chose one, or only text can
/// be shown.
fn settled() -> Option<Protocol> {
    let term = variable("TERM");
    Some(match variable("LOGITLAB_GRAPHICS").as_str() {
        "kitty" => Protocol::Kitty,
        "iterm2" => Protocol::Iterm2,
        "sixel" => Protocol::Sixel,
        "text" => Protocol::Text,
        _ if !std::io::stdout().is_terminal() || term == "dumb" => Protocol::Text,
        // A multiplexer may claim sixel whether or not the terminal around it can show that.
        _ if term.starts_with("screen") || term.starts_with("tmux") => Protocol::Text,
        _ if ["TMUX", "STY", "ZELLIJ"].into_iter().any(is_set) => Protocol::Text,
        // This terminal would print the query instead of answering it.
        _ if variable("TERM_PROGRAM") == "Apple_Terminal" => Protocol::Text,
        _ => return None,
    })
}

/// The protocol by the terminal's own reply to [`query::ask`].
fn from_reply(reply: &str) -> Protocol {
    let attributes = reply
        .rsplit_once("[?")
        .map_or("", |(_, attributes)| attributes);
    if reply.contains(">|iTerm2") || reply.contains(">|WezTerm") {
        Protocol::Iterm2
    } else if reply.contains("i=31;OK") {
        Protocol::Kitty
    } else if attributes
        .split([';', 'c'])
        .skip(1)
        .any(|attribute| attribute == "4")
    {
        Protocol::Sixel
    } else {
        Protocol::Text
    }
}

/// Guesses from environment variables, for a terminal that gave no reply. An editor's built-in
/// terminal inherits the variables of the terminal that started the editor, but may show no images.
/// So a terminal's name is trusted only if no other variable contradicts it.
fn from_variables() -> Protocol {
    let is_in_editor = ["NVIM", "VIM_TERMINAL", "INSIDE_EMACS", "TERMINAL_EMULATOR"]
        .into_iter()
        .any(is_set);
    match (variable("TERM_PROGRAM").as_str(), variable("TERM").as_str()) {
        _ if is_in_editor => Protocol::Text,
        ("" | "ghostty", "xterm-kitty" | "xterm-ghostty") => Protocol::Kitty,
        ("iTerm.app" | "WezTerm", _) => Protocol::Iterm2,
        _ => Protocol::Text,
    }
}

/// The pixels of one cell, if the terminal tells.
fn cell_size() -> Option<(f64, f64)> {
    #[cfg(unix)]
    if let Some(size) = rustix::termios::tcgetwinsize(std::io::stdout())
        .ok()
        .filter(|size| size.ws_xpixel > 0 && size.ws_col > 0 && size.ws_row > 0)
    {
        return Some((
            f64::from(size.ws_xpixel) / f64::from(size.ws_col),
            f64::from(size.ws_ypixel) / f64::from(size.ws_row),
        ));
    }
    None
}

impl Graphics {
    /// The escape sequence that shows `plot`, unless the terminal takes only text.
    pub fn image(&mut self, plot: &Plot, terminal: Terminal) -> Option<String> {
        self.0 = self
            .0
            .or_else(settled)
            .or_else(|| query::ask().map(|reply| from_reply(&reply)));
        let protocol = self.0.unwrap_or_else(from_variables);
        if protocol == Protocol::Text {
            return None;
        }
        // Enlarge the plot on a high-resolution screen, but never past the size of the window.
        let (cell_width, cell_height) = cell_size().unwrap_or(ASSUMED_CELL_SIZE);
        let (width, height) = plot.size();
        let rows = terminal.rows.saturating_sub(PROMPT_ROWS).max(MIN_PLOT_ROWS);
        let fitting = (terminal.columns as f64 * cell_width / f64::from(width))
            .min(rows as f64 * cell_height / f64::from(height));
        let zoom = (cell_width / UNZOOMED_CELL_WIDTH).max(1.0).min(fitting);
        let width = (f64::from(width) * zoom) as usize;
        let height = (f64::from(height) * zoom) as usize;
        let plot = plot
            .clone()
            .sized(width, height)
            .unwrap_or_else(|_| plot.clone());
        let columns = ((f64::from(plot.size().0) / cell_width) as usize).clamp(1, terminal.columns);
        if protocol == Protocol::Sixel {
            let (width, height) = plot.size();
            let image = icy_sixel::SixelImage::try_from_rgba(
                plot.rgba().ok()?,
                width as usize,
                height as usize,
            )
            .ok()?;
            let flat = icy_sixel::EncodeOptions {
                diffusion: 0.0,
                ..Default::default()
            };
            return Some(image.encode_with(&flat).ok()? + "\n");
        }
        let png = plot.png().ok()?;
        let encoded = STANDARD.encode(&png);
        if protocol == Protocol::Iterm2 {
            return Some(format!(
                "\x1b]1337;File=inline=1;size={};width={columns};\
                 preserveAspectRatio=1:{encoded}\x07\n",
                png.len()
            ));
        }
        // In kitty's protocol, m=1 says that more follow, and q=2 that no reply is wanted.
        let chunk = |start: usize| {
            let end = (start + KITTY_CHUNK).min(encoded.len());
            let keys = if start == 0 {
                format!("a=T,f=100,q=2,c={columns},")
            } else {
                String::new()
            };
            format!(
                "\x1b_G{keys}m={};{}\x1b\\",
                u8::from(end < encoded.len()),
                &encoded[start..end]
            )
        };
        Some(
            (0..encoded.len())
                .step_by(KITTY_CHUNK)
                .map(chunk)
                .collect::<String>()
                + "\n",
        )
    }
}
