//! The cells of this run, for `history_request`.

use serde_json::{Value as Json, json};

/// Each cell's code, and the text of its last output.
#[derive(Default)]
pub(super) struct History(Vec<(String, Option<String>)>);

/// Whether `text` matches a pattern in which `*` is any run of characters and `?` is any one.
fn matches(pattern: &str, text: &str) -> bool {
    let text: Vec<char> = text.chars().collect();
    // reached[i] says whether the pattern so far can match the first i characters.
    let mut reached: Vec<bool> = (0..=text.len()).map(|i| i == 0).collect();
    for wanted in pattern.chars() {
        reached = match wanted {
            '*' => {
                // A star can stretch the shortest match so far to any longer one.
                let shortest = reached.iter().position(|&here| here).unwrap_or(usize::MAX);
                (0..reached.len()).map(|i| i >= shortest).collect()
            }
            _ => [false]
                .into_iter()
                .chain(
                    text.iter()
                        .zip(reached)
                        .map(|(&c, here)| here && (wanted == '?' || wanted == c)),
                )
                .collect(),
        };
    }
    reached[text.len()]
}

impl History {
    pub fn count(&self) -> usize {
        self.0.len()
    }

    pub fn add(&mut self, code: &str) {
        self.0.push((code.to_owned(), None));
    }

    /// Records an output of the latest cell.
    pub fn answer(&mut self, text: Option<&String>) {
        if let Some(((_, output), text)) = self.0.last_mut().zip(text) {
            *output = Some(text.clone());
        }
    }

    pub fn find(&self, request: &Json) -> Vec<Json> {
        let number = |key: &str| request[key].as_u64().map(|value| value as usize);
        let wanted = |&(line, (code, _)): &(usize, &(String, _))| match request["hist_access_type"]
            .as_str()
        {
            Some("range") => (number("start").unwrap_or(0)
                ..number("stop")
                    .filter(|&stop| stop > 0)
                    .unwrap_or(usize::MAX))
                .contains(&line),
            Some("search") => {
                let repeated = request["unique"] == true
                    && self.0[line..].iter().any(|(later, _)| later == code);
                !repeated && matches(request["pattern"].as_str().unwrap_or("*"), code)
            }
            _ => true,
        };
        let found: Vec<_> = (1..).zip(&self.0).filter(wanted).collect();
        let with_output = request["output"] == true;
        let entry = |(line, (code, output)): &(usize, &(String, Option<String>))| {
            if with_output {
                json!([1, line, [code, output]])
            } else {
                json!([1, line, code])
            }
        };
        found[found
            .len()
            .saturating_sub(number("n").unwrap_or(usize::MAX))..]
            .iter()
            .map(entry)
            .collect()
    }
}
