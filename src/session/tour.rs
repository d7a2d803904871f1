//! `tour`: the walkthroughs, a step at a time. The notebooks are made from the same scripts.

use super::{Session, shape_of};
use crate::base::{Control, Result, ensure};
use crate::display::{Block, Document, Role};
use crate::syntax::Script;

/// A walkthrough: a script whose notes are its prose.
#[non_exhaustive]
pub struct Lesson {
    /// The name of its notebook, without the ending.
    pub name: &'static str,
    /// Its statements.
    pub script: &'static str,
}

macro_rules! lessons {
    ($($name:literal),*) => {
        &[$(Lesson {
            name: $name,
            script: include_str!(concat!("lessons/", $name, ".lab")),
        }),*]
    };
}

/// Every walkthrough, in order.
pub const LESSONS: &[Lesson] = lessons![
    "1-sigmoid-and-descent",
    "2-why-not-squared-error",
    "3-newton",
    "4-two-ways-to-w",
    "5-which-wins-when",
    "6-softmax",
    "7-xor",
    "8-an-analysis",
    "9-a-paper",
    "10-a-business-case",
    "11-why-and-better"
];

/// The file that lesson 8 reads, and its content.
pub const LESSON_FILE: (&str, &str) =
    ("penguins_raw.csv", include_str!("lessons/penguins_raw.csv"));

impl Lesson {
    /// Its heading, which is the question that it asks.
    pub fn title(&self) -> &str {
        self.script
            .lines()
            .next()
            .unwrap_or_default()
            .trim_start_matches("note \"# ")
    }
}

/// A lesson under way. It has variables and a folder of its own, so it touches nothing of the
/// user's.
pub(super) struct Tour {
    number: usize,
    session: Session,
    /// The statements still to run, the next one last.
    left: Vec<&'static str>,
    _folder: tempfile::TempDir,
}

pub(super) fn contents() -> Document {
    let mut document = Document::of(Block::Definitions(
        (1..)
            .zip(LESSONS)
            .map(|(number, lesson)| (format!("tour {number}"), lesson.title().to_owned()))
            .collect(),
    ));
    document.say("A lesson has its own variables and leaves yours alone.");
    document
}

impl Tour {
    pub fn start(number: usize) -> Result<Self> {
        ensure!(
            (1..=LESSONS.len()).contains(&number),
            "the lessons are 1 to {}; `tour` lists them",
            LESSONS.len()
        );
        let script = LESSONS[number - 1].script;
        let folder = tempfile::tempdir()?;
        std::fs::write(folder.path().join(LESSON_FILE.0), LESSON_FILE.1)?;
        let mut left = Script::new(script, shape_of)
            .map(|statement| Ok(&script[statement?.span]))
            .collect::<Result<Vec<_>>>()?;
        left.reverse();
        Ok(Self {
            number,
            session: Session {
                folder: folder.path().into(),
                ..Session::default()
            },
            left,
            _folder: folder,
        })
    }

    pub fn is_over(&self) -> bool {
        self.left.is_empty()
    }

    /// Runs the next note and the statements before the following note. With `all`, runs the rest
    /// of the lesson.
    pub fn step(&mut self, all: bool, control: &Control) -> Result<Document> {
        let mut document = Document::default();
        while let Some(&statement) = self
            .left
            .last()
            .filter(|next| all || document.blocks.is_empty() || !next.starts_with("note"))
        {
            if !statement.starts_with("note") {
                document.push(Block::Verbatim(Role::Code.of(format!("» {statement}"))));
            }
            self.session
                .execute(statement, control, &mut |output| {
                    document
                        .blocks
                        .extend(output.document.blocks.iter().cloned())
                })
                .map_err(crate::Error::unplaced)?;
            document.push(Block::Gap);
            self.left.pop();
        }
        document.say(Role::Faint.of(match self.is_over() {
            false => "`tour` goes on; in the REPL, so does Enter alone.".to_owned(),
            true if self.number < LESSONS.len() => {
                format!(
                    "That ends lesson {}. `tour {}` starts the next.",
                    self.number,
                    self.number + 1
                )
            }
            true => "That ends the tour.".to_owned(),
        }));
        Ok(document)
    }
}
