//! Registers the kernel with Jupyter, which takes only a file in the right folder.

use crate::base::files::write_bytes;
use crate::base::{Error, Result};
use std::path::{Path, PathBuf};

fn user_folder() -> Option<PathBuf> {
    let usual = || {
        if cfg!(target_os = "macos") {
            Some(dirs::home_dir()?.join("Library/Jupyter"))
        } else {
            Some(dirs::data_dir()?.join("jupyter"))
        }
    };
    std::env::var_os("JUPYTER_DATA_DIR")
        .filter(|folder| !folder.is_empty())
        .map(PathBuf::from)
        .or_else(usual)
}

/// Writes the kernel's description under `prefix`, or else for the user. Returns its folder.
pub(in crate::frontend) fn install(prefix: Option<&Path>) -> Result<PathBuf> {
    let data = prefix
        .map(|prefix| prefix.join("share/jupyter"))
        .or_else(user_folder);
    let folder = data
        .ok_or_else(|| Error::new("there is no home folder to install into; give `--prefix`"))?
        .join("kernels/logitlab");
    std::fs::create_dir_all(&folder).map_err(|error| {
        Error::from(error).during(format!("cannot create {}", folder.display()))
    })?;
    let description = serde_json::json!({
        "argv": [std::env::current_exe()?.to_string_lossy(), "kernel", "run", "{connection_file}"],
        "display_name": "logitlab",
        "language": "logitlab",
        "interrupt_mode": "message",
    });
    write_bytes(
        &folder.join("kernel.json"),
        format!("{description:#}\n").as_bytes(),
    )?;
    Ok(folder)
}
