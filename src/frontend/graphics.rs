//! Pictures in a terminal, by the kitty, iTerm2 or sixel protocol.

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

/// The terminal's protocol. It is found out at the first plot, so starting up never waits for a terminal's answer.
#[derive(Default)]
pub(super) struct Graphics(Option<Protocol>);

fn from_environment() -> Option<Protocol> {
    let variable = |name: &str| std::env::var(name).unwrap_or_default();
    let (term, program) = (variable("TERM"), variable("TERM_PROGRAM"));
    Some(match variable("LOGITLAB_GRAPHICS").as_str() {
        "kitty" => Protocol::Kitty,
        "iterm2" => Protocol::Iterm2,
        "sixel" => Protocol::Sixel,
        "text" => Protocol::Text,
        // A multiplexer inherits its terminal's variables but passes no images on.
        _ if !std::io::stdout().is_terminal() || !variable("TMUX").is_empty() => Protocol::Text,
        _ if term == "dumb" || term.starts_with("screen") || term.starts_with("tmux") => Protocol::Text,
        _ if term.contains("kitty") || term.contains("ghostty") => Protocol::Kitty,
        _ if program == "iTerm.app" || program == "WezTerm" || variable("LC_TERMINAL") == "iTerm2" => Protocol::Iterm2,
        // It would print the question in place of answering it.
        _ if program == "Apple_Terminal" => Protocol::Text,
        _ => return None,
    })
}

/// Asks whether the terminal takes a kitty image, and then for its attributes, which all terminals answer and among
/// which 4 means sixel. Gives nothing if the user has typed ahead, since reading the answer would swallow that.
#[cfg(unix)]
fn ask_terminal() -> Option<Protocol> {
    use rustix::event::{PollFd, PollFlags, Timespec, poll};
    use rustix::termios::{LocalModes, OptionalActions, tcgetattr, tcsetattr};
    let input = std::io::stdin();
    let Ok(usual) = tcgetattr(&input) else { return Some(Protocol::Text) };
    let mut raw = usual.clone();
    raw.local_modes.remove(LocalModes::ICANON | LocalModes::ECHO);
    tcsetattr(&input, OptionalActions::Now, &raw).ok()?;
    let ready = |nanoseconds: i32| {
        poll(&mut [PollFd::new(&input, PollFlags::IN)], Some(&Timespec { tv_sec: 0, tv_nsec: nanoseconds.into() }))
            .is_ok_and(|count| count > 0)
    };
    let answer = (!ready(0)).then(|| {
        super::console::print("\x1b_Gi=31,s=1,v=1,a=q,t=d,f=24;AAAA\x1b\\\x1b[c");
        let (mut answer, mut byte) = (String::new(), [0u8]);
        while !(answer.ends_with('c') && answer.contains("[?"))
            && ready(300_000_000)
            && rustix::io::read(&input, &mut byte) == Ok(1)
        {
            answer.push(char::from(byte[0]));
        }
        super::console::print("\r\x1b[K");
        answer
    });
    tcsetattr(&input, OptionalActions::Now, &usual).ok()?;
    answer.map(|answer| match answer.rsplit_once("[?") {
        _ if answer.contains("i=31;OK") => Protocol::Kitty,
        Some((_, attributes)) if attributes.split([';', 'c']).skip(1).any(|attribute| attribute == "4") => {
            Protocol::Sixel
        }
        _ => Protocol::Text,
    })
}

#[cfg(not(unix))]
fn ask_terminal() -> Option<Protocol> {
    Some(Protocol::Text)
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
        self.0 = self.0.or_else(from_environment).or_else(ask_terminal);
        let protocol = self.0.filter(|&protocol| protocol != Protocol::Text)?;
        // A plot of the usual size takes about a hundred cells, at the screen's own resolution, and fit the window.
        let ((cell_width, cell_height), (width, height)) = (cell_size().unwrap_or((10.0, 20.0)), plot.size());
        let fitting = (terminal.columns as f64 * cell_width / f64::from(width))
            .min(terminal.rows.saturating_sub(2).max(10) as f64 * cell_height / f64::from(height));
        let zoom = (cell_width / 8.0).max(1.0).min(fitting);
        let (width, height) = ((f64::from(width) * zoom) as usize, (f64::from(height) * zoom) as usize);
        let plot = plot.clone().sized(width, height).unwrap_or_else(|_| plot.clone());
        let columns = ((f64::from(plot.size().0) / cell_width) as usize).clamp(1, terminal.columns);
        if protocol == Protocol::Sixel {
            let image =
                icy_sixel::SixelImage::try_from_rgba(plot.rgba().ok()?, plot.size().0 as usize, plot.size().1 as usize)
                    .ok()?;
            let flat = icy_sixel::EncodeOptions { diffusion: 0.0, ..Default::default() };
            return Some(image.encode_with(&flat).ok()? + "\n");
        }
        let png = plot.png().ok()?;
        let encoded = STANDARD.encode(&png);
        if protocol == Protocol::Iterm2 {
            return Some(format!(
                "\x1b]1337;File=inline=1;size={};width={columns};preserveAspectRatio=1:{encoded}\x07\n",
                png.len()
            ));
        }
        // kitty takes 4,096 bytes at a time; m=1 says that more follow, and q=2 that no reply is wanted.
        let chunk = |start: usize| {
            let end = (start + 4096).min(encoded.len());
            let keys = if start == 0 { format!("a=T,f=100,q=2,c={columns},") } else { String::new() };
            format!("\x1b_G{keys}m={};{}\x1b\\", u8::from(end < encoded.len()), &encoded[start..end])
        };
        Some((0..encoded.len()).step_by(4096).map(chunk).collect::<String>() + "\n")
    }
}
