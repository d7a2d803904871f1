//! The one error type. A message names the cause and the remedy.

use std::fmt;
use std::ops::Range;

/// A range of bytes in a statement's source.
pub type Span = Range<usize>;

/// The result of anything that can fail in logitlab.
pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Failed,
    Interrupted,
    Incomplete,
    OutOfMemory,
}

/// What went wrong and what to do about it.
#[derive(Clone)]
pub struct Error {
    message: String,
    span: Option<Span>,
    kind: Kind,
    /// The bytes of the source that the message's last line should replace.
    mends: Option<Span>,
}

impl Error {
    /// An error with this message.
    pub fn new(message: impl Into<String>) -> Self {
        Self {
            message: message.into(),
            span: None,
            kind: Kind::Failed,
            mends: None,
        }
    }

    pub(crate) fn interrupted() -> Self {
        Self {
            kind: Kind::Interrupted,
            ..Self::new("interrupted; nothing was changed")
        }
    }

    pub(crate) fn incomplete(message: impl Into<String>) -> Self {
        Self {
            kind: Kind::Incomplete,
            ..Self::new(message)
        }
    }

    pub(crate) fn out_of_memory(message: impl Into<String>) -> Self {
        Self {
            kind: Kind::OutOfMemory,
            ..Self::new(message)
        }
    }

    /// Points at `span`, unless the error already points somewhere more exact.
    pub(crate) fn at(mut self, span: &Span) -> Self {
        if self.span.is_none() && !span.is_empty() {
            self.span = Some(span.clone());
        }
        self
    }

    /// Ends the message with a line of text that works in place of the source's `span`.
    pub(crate) fn mended(self, span: &Span, replacement: &str) -> Self {
        Self {
            message: format!("{}\n{replacement}", self.message),
            mends: Some(span.clone()),
            ..self
        }
    }

    /// Widens the line that [`Self::mended`] added to the whole `statement` of `source`, so that it can be run.
    pub(crate) fn in_statement(mut self, source: &str, statement: &Span) -> Self {
        if let Some(span) = self.mends.take().filter(|span| !span.is_empty())
            && let Some((cause, replacement)) = self.message.rsplit_once('\n')
            && let Some(before) = source.get(statement.start..span.start)
            && let Some(after) = source.get(span.end..statement.end)
        {
            self.message = format!("{cause}\n{before}{replacement}{after}");
        }
        self
    }

    /// Without its place, for an error in a source that its reader will not see.
    pub(crate) fn unplaced(self) -> Self {
        Self {
            span: None,
            mends: None,
            ..self
        }
    }

    /// Says what was being done when the error arose.
    pub(crate) fn during(mut self, context: impl fmt::Display) -> Self {
        if matches!(self.kind, Kind::Failed | Kind::OutOfMemory) {
            self.message = format!("{context}: {}", self.message);
        }
        self
    }

    /// The same kind of error in other words.
    #[must_use]
    pub fn worded(self, message: impl Into<String>) -> Self {
        Self {
            message: message.into(),
            mends: None,
            ..self
        }
    }

    /// The cause and the remedy.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// The bytes of the source that are at fault, when that is known.
    pub fn span(&self) -> Option<Span> {
        self.span.clone()
    }

    /// Whether the work was stopped through its [`Control`](crate::Control).
    pub fn is_interrupted(&self) -> bool {
        self.kind == Kind::Interrupted
    }

    /// Whether the work was refused because too little memory was free.
    pub fn is_out_of_memory(&self) -> bool {
        self.kind == Kind::OutOfMemory
    }

    /// Whether more input could complete the statement.
    pub fn is_incomplete(&self) -> bool {
        self.kind == Kind::Incomplete
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

// `?` in `main` and in evcxr prints the debug form, so that form is the message too.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {}

macro_rules! from_library_errors {
    ($($source:ty),*) => {$(
        impl From<$source> for Error {
            fn from(error: $source) -> Self {
                Self::new(error.to_string())
            }
        }
    )*};
}
from_library_errors!(
    polars::error::PolarsError,
    std::io::Error,
    serde_json::Error
);

/// Runs `work`, turning a panic in it (ours or a library's) into an error.
pub(crate) fn catch_panic<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    std::panic::catch_unwind(std::panic::AssertUnwindSafe(work)).unwrap_or_else(|payload| {
        let detail = payload
            .downcast_ref::<String>()
            .map(String::as_str)
            .or(payload.downcast_ref::<&str>().copied());
        let detail = detail.unwrap_or("no detail");
        Err(Error::new(format!(
            "an internal step failed ({detail}); nothing was changed. Check the input for damage"
        )))
    })
}

/// Returns an error: `bail!("…")`, or `bail!(at span, "…")` to point into the source.
macro_rules! bail {
    (at $span:expr, $($message:tt)+) => { return Err($crate::base::Error::new(format!($($message)+)).at(&$span)) };
    ($($message:tt)+) => { return Err($crate::base::Error::new(format!($($message)+))) };
}

/// Returns an error unless the condition holds. A comparison with NaN does not hold.
macro_rules! ensure {
    ($condition:expr, $($rest:tt)+) => {
        match $condition {
            true => {}
            false => $crate::base::bail!($($rest)+),
        }
    };
}
pub(crate) use {bail, ensure};
