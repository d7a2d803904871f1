//! What a running cell shows: its outputs, and below them a progress bar while it has nothing new
//! to show.

use super::Outbox;
use super::wire::Request;
use crate::base::Progress;
use crate::display::html::escaped;
use serde_json::{Value as Json, json};
use std::time::{Duration, Instant};

/// A bar appears only this long after an output, so that a run of quick statements does not
/// flicker.
const QUIET_TIME: Duration = Duration::from_millis(300);

pub(super) struct OutputArea<'a> {
    outbox: &'a Outbox,
    request: &'a Request,
    /// The type and the content of each output so far.
    outputs: Vec<(&'static str, Json)>,
    last_output: Instant,
    /// The display id of the bar, while there is one.
    bar: Option<String>,
}

impl<'a> OutputArea<'a> {
    pub fn new(outbox: &'a Outbox, request: &'a Request) -> Self {
        Self {
            outbox,
            request,
            outputs: Vec::new(),
            last_output: Instant::now(),
            bar: None,
        }
    }

    pub fn publish(&self, kind: &str, content: &Json) {
        if self.request.content["silent"] != true {
            self.outbox.publish(self.request, kind, content);
        }
    }

    pub fn add(&mut self, kind: &'static str, content: Json) {
        self.remove_bar();
        self.publish(kind, &content);
        self.outputs.push((kind, content));
        self.last_output = Instant::now();
    }

    pub fn show_progress(&mut self, Progress { task, done, total }: Progress) {
        if self.last_output.elapsed() < QUIET_TIME {
            return;
        }
        let text = if total > 0 {
            format!("{task}: {done} of {total}")
        } else {
            format!("{task}…")
        };
        let extent = if total > 0 {
            format!(" value=\"{done}\" max=\"{total}\"")
        } else {
            String::new()
        };
        let data = json!({
            "text/plain": text,
            "text/html": format!("<progress{extent}></progress> {}", escaped(&text)),
        });
        let kind = if self.bar.is_some() {
            "update_display_data"
        } else {
            "display_data"
        };
        let id = self
            .bar
            .get_or_insert_with(|| format!("{:032x}", rand::random::<u128>()));
        let content = json!({"data": data, "metadata": {}, "transient": {"display_id": id}});
        self.publish(kind, &content);
    }

    /// Jupyter cannot remove one output, and an emptied one stays in the saved notebook. So this
    /// clears the cell and sends the real outputs again.
    pub fn remove_bar(&mut self) {
        if self.bar.take().is_some() {
            // With `wait`, the client clears when the next output comes, which avoids a flicker.
            self.publish("clear_output", &json!({"wait": !self.outputs.is_empty()}));
            for (kind, content) in &self.outputs {
                self.publish(kind, content);
            }
        }
    }
}
