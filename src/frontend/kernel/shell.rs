//! Answers the requests of the shell channel, one at a time, from the session.

use super::history::History;
use super::wire::{PROTOCOL_VERSION, Request};
use super::{Channel, Outbox};
use crate::base::error::catch_panic;
use crate::base::{Error, Progress};
use crate::display::html::escaped;
use crate::display::{Document, Terminal};
use crate::frontend::interrupt;
use crate::notebook::output;
use crate::plot::Colours;
use crate::session::{Output, Session, syntax_error};
use serde_json::{Value as Json, json};
use std::sync::mpsc::Receiver;
use std::sync::{Mutex, PoisonError};

pub(super) fn kernel_info() -> Json {
    let version = env!("CARGO_PKG_VERSION");
    json!({
        "status": "ok", "protocol_version": PROTOCOL_VERSION, "implementation": "logitlab", "implementation_version": version,
        // Of the modes that editors know, R's suits the formulas, strings and comments best.
        "language_info": {"name": "logitlab", "version": version, "mimetype": "text/x-logitlab", "file_extension": ".lab", "codemirror_mode": "r", "pygments_lexer": "r"},
        "banner": format!("logitlab {version}: try `load penguins`, then `help`"), "help_links": [],
    })
}

/// A cell's progress bar: a display that is made at the first tick, updated after that, and emptied at the end.
struct Bar<'a> {
    outbox: &'a Outbox,
    request: &'a Request,
    display_id: Mutex<Option<String>>,
}

impl Bar<'_> {
    fn show(&self, progress: Option<Progress>) {
        let mut id = self.display_id.lock().unwrap_or_else(PoisonError::into_inner);
        let kind = if id.is_some() { "update_display_data" } else { "display_data" };
        let (data, id) = match progress {
            Some(Progress { task, done, total }) => {
                let (text, extent) = if total > 0 {
                    (format!("{task}: {done} of {total}"), format!(" value=\"{done}\" max=\"{total}\""))
                } else {
                    (format!("{task}…"), String::new())
                };
                let html = format!("<progress{extent}></progress> {}", escaped(&text));
                (
                    json!({"text/plain": text, "text/html": html}),
                    Some(id.get_or_insert_with(|| format!("{:032x}", rand::random::<u128>())).clone()),
                )
            }
            None => (json!({}), id.take()),
        };
        if let Some(id) = id {
            self.outbox.publish(
                self.request,
                kind,
                &json!({"data": data, "metadata": {}, "transient": {"display_id": id}}),
            );
        }
    }
}

pub(super) struct Shell {
    session: Session,
    outbox: Outbox,
    history: History,
}

/// The request's code and its cursor, which Jupyter counts in code points, as a byte.
fn code_and_cursor(request: &Request) -> (&str, usize) {
    let (code, points) = (
        request.content["code"].as_str().unwrap_or_default(),
        request.content["cursor_pos"].as_u64().unwrap_or(u64::MAX),
    );
    (code, code.char_indices().nth(points as usize).map_or(code.len(), |(byte, _)| byte))
}

fn failure(error: &Error, code: &str) -> Json {
    let terminal = Terminal { colours: Colours::Palette, ..Terminal::default() };
    let (name, source) = if error.is_interrupted() { ("Interrupted", "") } else { ("Error", code) };
    let text = Document::of_error(error, source, code.trim().contains('\n').then_some(1)).text(terminal);
    json!({"status": "error", "ename": name, "evalue": error.message(), "traceback": text.lines().collect::<Vec<_>>()})
}

impl Shell {
    pub fn new(session: Session, outbox: Outbox) -> Self {
        Self { session, outbox, history: History::default() }
    }

    pub fn run(mut self, inbox: &Receiver<Request>) {
        let outbox = self.outbox.clone();
        for request in inbox {
            // The cells that are already waiting when one fails are not run. They are taken before the reply goes, so
            // that a cell sent in answer to it is never among them.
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
                let aborted = json!({"status": "aborted", "execution_count": self.history.count()});
                outbox.serve(Channel::Shell, &request, || {
                    if request.kind() == "execute_request" { Some(aborted) } else { self.answer(&request) }
                });
            }
        }
    }

    fn answer(&mut self, request: &Request) -> Option<Json> {
        let (code, cursor) = code_and_cursor(request);
        let answer = || {
            Ok(Some(match request.kind() {
                "execute_request" => self.execute(request, code),
                "complete_request" => {
                    let (found, points) =
                        (self.session.complete(code, cursor), |byte: usize| code[..byte].chars().count());
                    json!({"status": "ok", "matches": found.candidates, "cursor_start": points(found.start), "cursor_end": points(cursor), "metadata": {}})
                }
                "inspect_request" => {
                    let data =
                        self.session.inspect(code, cursor).and_then(|document| document.media().into_iter().next());
                    json!({"status": "ok", "found": data.is_some(), "data": data.unwrap_or_default(), "metadata": {}})
                }
                "is_complete_request" => match syntax_error(code) {
                    None => json!({"status": "complete"}),
                    Some(error) if error.is_incomplete() => json!({"status": "incomplete", "indent": "  "}),
                    Some(_) => json!({"status": "invalid"}),
                },
                "history_request" => json!({"status": "ok", "history": self.history.find(&request.content)}),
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
        let (count, outbox, control) = (self.history.count(), &self.outbox, interrupt::control());
        let publish = |kind: &str, content: &Json| (!silent).then(|| outbox.publish(request, kind, content));
        publish("execute_input", &json!({"code": code, "execution_count": count}));
        let bar = Bar { outbox, request, display_id: Mutex::default() };
        let mut show = |shown: &Output| {
            bar.show(None);
            for media in shown.document.media() {
                self.history.answer(media.get("text/plain").filter(|_| stored));
                let (kind, content) = output(media, count);
                publish(kind, &content);
            }
        };
        let tick = || bar.show(control.progress().filter(|_| !silent));
        let outcome = interrupt::with_ticks(tick, || self.session.execute(code, &control, &mut show));
        bar.show(None);
        let payload: Vec<Json> =
            self.session.resume().then(|| json!({"source": "ask_exit", "keepkernel": false})).into_iter().collect();
        let mut reply = outcome.map_or_else(
            |error| failure(&error, code),
            |()| json!({"status": "ok", "payload": payload, "user_expressions": {}}),
        );
        if reply["status"] == "error" {
            publish(
                "error",
                &json!({"ename": reply["ename"], "evalue": reply["evalue"], "traceback": reply["traceback"]}),
            );
        }
        reply["execution_count"] = count.into();
        reply
    }
}
