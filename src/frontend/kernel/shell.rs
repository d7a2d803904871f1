//! Answers the requests of the shell channel, one at a time, from the session.

use super::history::History;
use super::output_area::OutputArea;
use super::wire::{PROTOCOL_VERSION, Request};
use super::{Channel, Outbox};
use crate::base::Error;
use crate::base::error::catch_panic;
use crate::display::Document;
use crate::frontend::interrupt;
use crate::notebook::{language_info, output};
use crate::session::{Output, Session, syntax_error};
use serde_json::{Value as Json, json};
use std::sync::mpsc::Receiver;
use std::sync::{Mutex, PoisonError};

pub(super) fn kernel_info() -> Json {
    let version = env!("CARGO_PKG_VERSION");
    json!({
        "status": "ok",
        "protocol_version": PROTOCOL_VERSION,
        "implementation": "logitlab",
        "implementation_version": version,
        "language_info": language_info(),
        "banner": format!("logitlab {version}: try `load penguins`, then `help`"),
        "help_links": [],
    })
}

pub(super) struct Shell {
    session: Session,
    outbox: Outbox,
    history: History,
}

/// The request's code, and its cursor as a byte offset. Jupyter counts the cursor in code points.
fn code_and_cursor(request: &Request) -> (&str, usize) {
    let code = request.content["code"].as_str().unwrap_or_default();
    let points = request.content["cursor_pos"].as_u64().unwrap_or(u64::MAX);
    (
        code,
        code.char_indices()
            .nth(points as usize)
            .map_or(code.len(), |(byte, _)| byte),
    )
}

fn failure(error: &Error, code: &str) -> Json {
    let (name, source) = if error.is_interrupted() {
        ("Interrupted", "")
    } else {
        ("Error", code)
    };
    let traceback =
        Document::of_error(error, source, code.trim().contains('\n').then_some(1)).traceback();
    json!({"status": "error", "ename": name, "evalue": error.message(), "traceback": traceback})
}

impl Shell {
    pub fn new(session: Session, outbox: Outbox) -> Self {
        Self {
            session,
            outbox,
            history: History::default(),
        }
    }

    pub fn run(mut self, inbox: &Receiver<Request>) {
        let outbox = self.outbox.clone();
        for request in inbox {
            // The cells that are already waiting when one fails are not run. They are taken before
            // the reply goes, so that a cell sent in answer to it is never among them.
            let mut skipped = Vec::new();
            outbox.serve(Channel::Shell, &request, || {
                let reply = self.answer(&request)?;
                if reply["status"] == "error"
                    && request.kind() == "execute_request"
                    && request.content["stop_on_error"] != false
                {
                    std::thread::sleep(std::time::Duration::from_millis(20));
                    skipped.extend(inbox.try_iter());
                }
                Some(reply)
            });
            for request in skipped {
                self.remove_deleted_cells(&request);
                // Clients number a cell whose reply has an execution count, as if it had run.
                let aborted = json!({"status": "aborted"});
                outbox.serve(Channel::Shell, &request, || {
                    if request.kind() == "execute_request" {
                        Some(aborted)
                    } else {
                        self.answer(&request)
                    }
                });
            }
        }
    }

    /// JupyterLab names each deleted cell once, with the next cell that it sends, whether or not
    /// that one runs.
    fn remove_deleted_cells(&mut self, request: &Request) {
        for id in request.metadata["deletedCells"]
            .as_array()
            .into_iter()
            .flatten()
            .filter_map(Json::as_str)
        {
            self.session.remove_cell(id);
        }
    }

    fn answer(&mut self, request: &Request) -> Option<Json> {
        let (code, cursor) = code_and_cursor(request);
        let answer = || {
            Ok(Some(match request.kind() {
                "execute_request" => self.execute(request, code),
                "complete_request" => {
                    let found = self.session.complete(code, cursor);
                    let points = |byte: usize| code[..byte].chars().count();
                    json!({
                        "status": "ok",
                        "matches": found.candidates,
                        "cursor_start": points(found.start),
                        "cursor_end": points(cursor),
                        "metadata": {},
                    })
                }
                "inspect_request" => {
                    let data = self
                        .session
                        .inspect(code, cursor)
                        .and_then(|document| document.media().into_iter().next());
                    json!({
                        "status": "ok",
                        "found": data.is_some(),
                        "data": data.unwrap_or_default(),
                        "metadata": {},
                    })
                }
                "is_complete_request" => match syntax_error(code) {
                    None => json!({"status": "complete"}),
                    Some(error) if error.is_incomplete() => {
                        json!({"status": "incomplete", "indent": "  "})
                    }
                    Some(_) => json!({"status": "invalid"}),
                },
                "history_request" => {
                    json!({"status": "ok", "history": self.history.find(&request.content)})
                }
                "comm_info_request" => json!({"status": "ok", "comms": {}}),
                _ => return Ok(None),
            }))
        };
        catch_panic(answer).unwrap_or_else(|error| Some(failure(&error, "")))
    }

    fn execute(&mut self, request: &Request, code: &str) -> Json {
        let silent = request.content["silent"] == true;
        let stored = !silent && request.content["store_history"] != false;
        if stored {
            self.history.add(code);
        }
        self.remove_deleted_cells(request);
        self.session
            .begin_cell(request.metadata["cellId"].as_str(), code);
        let count = self.history.count();
        let control = interrupt::control();
        // The output area is shared with the thread that updates the progress bar.
        let area = Mutex::new(OutputArea::new(&self.outbox, request));
        let area = || area.lock().unwrap_or_else(PoisonError::into_inner);
        area().publish(
            "execute_input",
            &json!({"code": code, "execution_count": count}),
        );
        let mut show = |shown: &Output| {
            for media in shown.document.media() {
                if stored {
                    self.history.answer(media.get("text/plain"));
                }
                let (kind, content) = output(media, count);
                area().add(kind, content);
            }
        };
        let tick = || {
            if let Some(progress) = control.progress() {
                area().show_progress(progress);
            }
        };
        let outcome =
            interrupt::with_ticks(tick, || self.session.execute(code, &control, &mut show));
        area().remove_bar();
        let payload: Vec<Json> = self
            .session
            .resume()
            .then(|| json!({"source": "ask_exit", "keepkernel": false}))
            .into_iter()
            .collect();
        let mut reply = outcome.map_or_else(
            |error| failure(&error, code),
            |()| json!({"status": "ok", "payload": payload, "user_expressions": {}}),
        );
        if reply["status"] == "error" {
            area().publish(
                "error",
                &json!({
                    "ename": reply["ename"],
                    "evalue": reply["evalue"],
                    "traceback": reply["traceback"],
                }),
            );
        }
        reply["execution_count"] = count.into();
        reply
    }
}
