//! What a session needs of whatever runs Rust code, and how that code reaches the session's values.

use crate::base::{Control, Result};
use crate::data::Frame;
use crate::display::{Document, Value};

/// What a piece of Rust code left behind.
#[derive(Default)]
#[non_exhaustive]
pub struct RustOutput {
    /// What it printed and returned.
    pub shown: Document,
    /// The frames that it handed back, each with its name.
    pub frames: Vec<Frame>,
}

/// Runs Rust code for a [`Session`](super::Session).
pub trait RustHost: Send {
    /// Runs `code`. `find(kind, name)` gives the frame or model that the code asks for.
    fn run(
        &mut self,
        code: &str,
        find: &dyn Fn(&str, &str) -> Result<Value>,
        control: &Control,
    ) -> Result<RustOutput>;
}

/// The module that Rust code in the REPL or the kernel knows as `lab`. It runs in evcxr's process,
/// so values travel through files. It asks the host for each file's path by evcxr's input request.
pub mod lab {
    use crate::base::{Error, Result};
    use crate::model::Model;
    use polars::prelude::{DataFrame, IpcReader, IpcWriter, SerReader, SerWriter};
    use std::fs::File;
    use std::io::Write;

    /// What Rust code asks of its host. The answer is a path, or else a message.
    #[doc(hidden)]
    #[derive(serde::Serialize, serde::Deserialize)]
    pub struct Request(pub String, pub String);

    fn ask(what: &str, name: &str) -> Result<String> {
        // evcxr cuts a prompt at its first colon.
        let request =
            serde_json::to_string(&Request(what.into(), name.into()))?.replace(':', "\\u003a");
        writeln!(std::io::stdout(), "\nEVCXR_INPUT_REQUEST:{request}")?;
        let mut answer = String::new();
        std::io::stdin().read_line(&mut answer)?;
        serde_json::from_str::<Result<String, String>>(&answer)?.map_err(Error::new)
    }

    /// The frame with this name.
    pub fn frame(name: &str) -> Result<DataFrame> {
        Ok(IpcReader::new(File::open(ask("frame", name)?)?).finish()?)
    }

    /// The model with this name, without its training rows.
    pub fn model(name: &str) -> Result<Model> {
        Ok(Model::load(ask("model", name)?)?.named(name))
    }

    /// Hands a table back under this name. It becomes the current frame if the code ends well.
    pub fn put(name: &str, table: impl Into<DataFrame>) -> Result<()> {
        Ok(IpcWriter::new(File::create(ask("put", name)?)?).finish(&mut table.into())?)
    }
}
