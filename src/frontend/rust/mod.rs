//! Runs Rust code through evcxr, in a worker process that starts on first use.

mod cache;
pub(super) mod worker;

use crate::base::{Control, Error, Result, bail, ensure};
use crate::data::Frame;
use crate::display::{Block, Media, Value};
use crate::session::{RustHost, RustOutput, lab};
use cache::Workplace;
use polars::prelude::{IpcReader, IpcWriter, SerReader, SerWriter};
use std::fs::File;
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, RecvTimeoutError, channel};
use std::time::Duration;
use worker::Event;

/// What is in scope once the library is.
const PRELUDE: &str =
    "use logitlab::prelude::*; use logitlab::session::lab; use logitlab::{nalgebra, polars};";

/// Ends a process and everything that it started.
fn end_group(leader: u32) {
    #[cfg(unix)]
    if let Some(leader) = rustix::process::Pid::from_raw(leader as i32) {
        let _ = rustix::process::kill_process_group(leader, rustix::process::Signal::KILL);
    }
}

/// Whether code needs the library, and with it Polars. Nothing else waits for those to build.
fn needs_library(code: &str) -> bool {
    let starts_path = |root: &str| {
        code.match_indices(root)
            .any(|(start, _)| !code[..start].ends_with(|c: char| c.is_alphanumeric() || c == '_'))
    };
    ["lab::", "logitlab::", "polars::", "nalgebra::"]
        .into_iter()
        .any(starts_path)
}

struct Worker {
    process: Child,
    events: Receiver<Event>,
    ended: bool,
}

impl Drop for Worker {
    fn drop(&mut self) {
        end_group(self.process.id());
        let _ = self.process.kill().and_then(|()| self.process.wait());
    }
}

impl Worker {
    fn start(folder: &Path) -> Result<Self> {
        let ask = |tool: &str, question: &str| {
            Command::new(tool)
                .arg(question)
                .stdin(Stdio::null())
                .output()
                .ok()
                .filter(|output| output.status.success())
        };
        let Some(libraries) =
            ask("cargo", "--version").and_then(|_| ask("rustc", "--print=target-libdir"))
        else {
            bail!(
                "Rust code needs a Rust toolchain, and `cargo` was not found; install one from \
                 https://rustup.rs and start logitlab again. Everything else works without it"
            )
        };
        let mut command = Command::new(std::env::current_exe()?);
        command
            .arg("rust-worker")
            .env("EVCXR_TMPDIR", folder)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null());
        // evcxr moves what it builds up one folder, after which its relative path to the standard
        // library is wrong.
        let search = if cfg!(target_os = "macos") {
            "DYLD_FALLBACK_LIBRARY_PATH"
        } else {
            "LD_LIBRARY_PATH"
        };
        let known = std::env::var_os(search);
        let standard = PathBuf::from(String::from_utf8_lossy(&libraries.stdout).trim());
        command.env(
            search,
            std::env::join_paths(
                known
                    .iter()
                    .flat_map(std::env::split_paths)
                    .chain([standard]),
            )
            .unwrap_or_default(),
        );
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        let mut process = command.spawn()?;
        let (sender, events) = channel();
        let lines = BufReader::new(process.stdout.take().expect("it was piped"))
            .lines()
            .map_while(std::io::Result::ok);
        std::thread::spawn(move || {
            lines
                .filter_map(|line| serde_json::from_str(&line).ok())
                .try_for_each(|event| sender.send(event).ok())
        });
        Ok(Self {
            process,
            events,
            ended: false,
        })
    }

    fn send(&mut self, message: &impl serde::Serialize) -> Result<()> {
        // If the worker has ended, its last event says why.
        let _ = writeln!(
            self.process.stdin.as_mut().expect("it was piped"),
            "{}",
            serde_json::to_string(message)?
        );
        Ok(())
    }

    /// Runs code, answering its requests, and calling `waiting` now and then. Returns what it
    /// printed and its result.
    fn evaluate(
        &mut self,
        code: &str,
        answer: &mut dyn FnMut(lab::Request) -> Result<PathBuf>,
        waiting: &dyn Fn() -> Result<()>,
    ) -> Result<(String, Media)> {
        self.send(&code)?;
        loop {
            match self.events.recv_timeout(Duration::from_millis(50)) {
                Ok(Event::Ask(request)) => {
                    let path = serde_json::from_str(&request)
                        .map_err(Error::from)
                        .and_then(&mut *answer);
                    self.send(&path.map_err(|error| error.message().to_owned()))?;
                }
                Ok(Event::Done { printed, result }) => return Ok((printed, result)),
                Ok(Event::Failed(message)) => return Err(Error::new(message)),
                Err(RecvTimeoutError::Timeout) => waiting()?,
                Ok(Event::Ended(message)) => {
                    self.ended = true;
                    return Err(Error::new(message));
                }
                Err(RecvTimeoutError::Disconnected) => {
                    self.ended = true;
                    bail!(
                        "the Rust process ended, so its variables are gone; frames and models \
                         are kept"
                    )
                }
            }
        }
    }
}

/// How many crates cargo has built in a folder. evcxr's own progress leaves out those of Polars.
fn crates_built(folder: &Path) -> usize {
    let entries = |path: PathBuf| {
        std::fs::read_dir(path)
            .into_iter()
            .flatten()
            .flatten()
            .map(|entry| entry.path())
    };
    let built =
        entries(folder.join("target")).flat_map(|platform| entries(platform.join("debug/deps")));
    built
        .filter(|file| {
            file.extension()
                .is_some_and(|extension| extension == "rmeta")
        })
        .count()
}

#[derive(Default)]
pub(super) struct Evcxr {
    // Fields drop in order, so the worker ends before its folder's lock is released.
    worker: Option<Worker>,
    workplace: Option<Workplace>,
    has_library: bool,
}

impl Evcxr {
    fn try_run(
        &mut self,
        code: &str,
        find: &dyn Fn(&str, &str) -> Result<Value>,
        control: &Control,
    ) -> Result<RustOutput> {
        let workplace = match &mut self.workplace {
            Some(workplace) => workplace,
            none => none.insert(Workplace::claim()?),
        };
        control.report(
            if self.worker.is_some() {
                "running Rust"
            } else {
                "starting Rust"
            },
            0,
            0,
        );
        let worker = match &mut self.worker {
            Some(worker) => worker,
            none => none.insert(Worker::start(&workplace.folder)?),
        };
        if !self.has_library && needs_library(code) {
            let mut quietly = |code: &str, waiting: &dyn Fn() -> Result<()>| {
                worker.evaluate(code, &mut |_| Ok(PathBuf::new()), waiting)
            };
            // This must follow evcxr's start, which prunes the lock file that pins the versions.
            quietly("", &|| control.check())?;
            workplace.with_library(control, |source| {
                std::fs::write(workplace.folder.join("Cargo.lock"), cache::LOCK_FILE)?;
                let dependency = format!(
                    ":dep logitlab = {{ path = {}, default-features = false }}",
                    serde_json::to_string(source)?
                );
                let building = || {
                    (
                        control.report(
                            "building Polars for Rust code (minutes, once); crates",
                            crates_built(&workplace.folder),
                            0,
                        ),
                        control.check(),
                    )
                        .1
                };
                quietly(&format!("{dependency}\n{PRELUDE}"), &building).map(drop)
            })?;
            self.has_library = true;
            control.report("running Rust", 0, 0);
        }

        // Private to this user, and gone when the statement ends.
        let exchange = tempfile::tempdir_in(&workplace.folder)?;
        let mut files = 0;
        let mut handed_back = Vec::new();
        let mut answer = |lab::Request(what, name)| {
            files += 1;
            let path = exchange.path().join(files.to_string());
            if what == "put" {
                ensure!(
                    crate::syntax::quote_name(&name) == name,
                    "`{name}` cannot name a frame; use letters, digits and `_`"
                );
                handed_back.push((name, path.clone()));
                return Ok(path);
            }
            match find(&what, &name)? {
                Value::Model(model) => model.save(&path)?,
                value => IpcWriter::new(File::create(&path)?).finish(
                    &mut value
                        .as_frame()
                        .map(|frame| frame.table().clone())
                        .unwrap_or_default(),
                )?,
            }
            Ok(path)
        };
        let (printed, result) = worker.evaluate(code, &mut answer, &|| control.check())?;
        let mut output = RustOutput::default();
        for (name, path) in handed_back {
            output.frames.push(
                Frame::new(IpcReader::new(std::io::Cursor::new(std::fs::read(path)?)).finish()?)?
                    .named(&name),
            );
        }
        let printed = Some(printed.trim_matches('\n'))
            .filter(|text| !text.is_empty())
            .map(|text| Media::from([("text/plain".into(), text.to_owned())]));
        output.shown.blocks.extend(
            printed
                .into_iter()
                .chain((!result.is_empty()).then_some(result))
                .map(Block::Media),
        );
        Ok(output)
    }
}

impl RustHost for Evcxr {
    fn run(
        &mut self,
        code: &str,
        find: &dyn Fn(&str, &str) -> Result<Value>,
        control: &Control,
    ) -> Result<RustOutput> {
        let outcome = self.try_run(code, find, control);
        let interrupted = outcome.as_ref().is_err_and(Error::is_interrupted);
        if interrupted || self.worker.as_ref().is_some_and(|worker| worker.ended) {
            (self.worker, self.has_library) = (None, false);
        }
        outcome.map_err(|error| {
            if interrupted {
                error.worded("interrupted; Rust variables are gone, but frames and models are kept")
            } else {
                error
            }
        })
    }
}
