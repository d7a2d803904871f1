//! The one error type. A message names the cause and the remedy.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

/// A range of bytes in a statement's source.
pub type Span = Range<usize>;

/// The result of anything that can fail in logitlab.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// The sort of an [`Error`], for a program that must react to it.
///
/// ```
/// use logitlab::{ErrorKind, load};
/// assert_eq!(load("no-such-file.csv").err().unwrap().kind(), ErrorKind::Io);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The data, a name or a setting cannot be used as given.
    InvalidInput,
    /// A statement, a formula or an expression cannot be parsed.
    Syntax,
    /// The source ends in the middle of a statement, so more input could complete it.
    Incomplete,
    /// A file could not be found, read or written.
    Io,
    /// The job is past one of the fixed [`limits`](crate::limits).
    Limit,
    /// Too little memory is free at present.
    OutOfMemory,
    /// The work was stopped through its [`Control`](crate::Control).
    Interrupted,
    /// A step inside logitlab or one of its libraries failed unexpectedly.
    Internal,
}

/// What went wrong and what to do about it.
#[derive(Clone)]
pub struct Error {
    message: String,
    span: Option<Span>,
    kind: ErrorKind,
    source: Option<Arc<dyn std::error::Error + Send + Sync>>,
    /// The bytes of the source that the message's last line should replace.
    replaces: Option<Span>,
}

impl Error {
    /// An error of the kind [`ErrorKind::InvalidInput`] with this message.
    pub fn new(message: impl Into<String>) -> Self {
        Self {
            message: message.into(),
            span: None,
            kind: ErrorKind::InvalidInput,
            source: None,
            replaces: None,
        }
    }

    /// A library's error, in its own words and kept as the source.
    pub(crate) fn from_source(
        kind: ErrorKind,
        source: impl std::error::Error + Send + Sync + 'static,
    ) -> Self {
        Self::new(source.to_string())
            .with_kind(kind)
            .with_source(source)
    }

    pub(crate) fn with_kind(self, kind: ErrorKind) -> Self {
        Self { kind, ..self }
    }

    pub(crate) fn with_source(
        mut self,
        source: impl std::error::Error + Send + Sync + 'static,
    ) -> Self {
        self.source = Some(Arc::new(source));
        self
    }

    pub(crate) fn interrupted() -> Self {
        Self::new("interrupted; nothing was changed").with_kind(ErrorKind::Interrupted)
    }

    pub(crate) fn incomplete(message: impl Into<String>) -> Self {
        Self::new(message).with_kind(ErrorKind::Incomplete)
    }

    pub(crate) fn out_of_memory(message: impl Into<String>) -> Self {
        Self::new(message).with_kind(ErrorKind::OutOfMemory)
    }

    pub(crate) fn past_limit(message: impl Into<String>) -> Self {
        Self::new(message).with_kind(ErrorKind::Limit)
    }

    /// Marks a parser's error as one of syntax, unless it has a more exact kind.
    pub(crate) fn in_syntax(self) -> Self {
        match self.kind {
            ErrorKind::InvalidInput => self.with_kind(ErrorKind::Syntax),
            _ => self,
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
            replaces: Some(span.clone()),
            ..self
        }
    }

    /// Widens the line that [`Self::mended`] added to the whole `statement` of `source`, so that it
    /// can be run.
    pub(crate) fn in_statement(mut self, source: &str, statement: &Span) -> Self {
        if let Some(span) = self.replaces.take().filter(|span| !span.is_empty())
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
            replaces: None,
            ..self
        }
    }

    /// Says what was being done when the error arose.
    pub(crate) fn during(mut self, context: impl fmt::Display) -> Self {
        if !matches!(self.kind, ErrorKind::Interrupted | ErrorKind::Incomplete) {
            self.message = format!("{context}: {}", self.message);
        }
        self
    }

    /// The same kind of error in other words.
    pub(crate) fn worded(self, message: impl Into<String>) -> Self {
        Self {
            message: message.into(),
            replaces: None,
            ..self
        }
    }

    /// The sort of failure.
    pub fn kind(&self) -> ErrorKind {
        self.kind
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
        self.kind == ErrorKind::Interrupted
    }

    /// Whether the work was refused because too little memory was free.
    pub fn is_out_of_memory(&self) -> bool {
        self.kind == ErrorKind::OutOfMemory
    }

    /// Whether more input could complete the statement.
    pub fn is_incomplete(&self) -> bool {
        self.kind == ErrorKind::Incomplete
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

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        Some(self.source.as_deref()?)
    }
}

impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Self {
        Self::from_source(ErrorKind::Io, error)
    }
}

impl From<polars::error::PolarsError> for Error {
    fn from(error: polars::error::PolarsError) -> Self {
        let kind = match error {
            polars::error::PolarsError::IO { .. } => ErrorKind::Io,
            _ => ErrorKind::InvalidInput,
        };
        Self::from_source(kind, error)
    }
}

impl From<serde_json::Error> for Error {
    fn from(error: serde_json::Error) -> Self {
        let kind = if error.is_io() {
            ErrorKind::Io
        } else {
            ErrorKind::InvalidInput
        };
        Self::from_source(kind, error)
    }
}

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
        ))
        .with_kind(ErrorKind::Internal))
    })
}

/// Returns an error: `bail!("…")`, or `bail!(at span, "…")` to point into the source.
macro_rules! bail {
    (at $span:expr, $($message:tt)+) => {
        return Err($crate::base::Error::new(format!($($message)+)).at(&$span))
    };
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
