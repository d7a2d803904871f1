//! Paths as users type them, and writes that either complete or leave no trace.

use super::{Control, Error, ErrorKind, Result};
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

/// `path` with a leading `~` replaced by the home folder.
pub fn expand_home(path: impl AsRef<Path>) -> PathBuf {
    let path = path.as_ref();
    match (path.strip_prefix("~"), std::env::home_dir()) {
        (Ok(rest), Some(home)) => home.join(rest),
        _ => path.to_owned(),
    }
}

/// A file's extension in lower case, or nothing.
pub fn extension(path: &Path) -> String {
    path.extension()
        .map(|text| text.to_string_lossy().to_lowercase())
        .unwrap_or_default()
}

/// The folder that holds `path`.
pub(crate) fn folder_of(path: &Path) -> &Path {
    path.parent()
        .filter(|folder| !folder.as_os_str().is_empty())
        .unwrap_or(Path::new("."))
}

/// A writer that fails once its control is stopped, which is how a library's long write is
/// interrupted.
struct Stoppable<'a> {
    file: &'a File,
    control: &'a Control,
}

/// A failed write in words that say what to do. They are put in here because libraries pass on only
/// an error's text.
fn with_remedy(error: io::Error) -> io::Error {
    let message = match error.kind() {
        io::ErrorKind::FileTooLarge => {
            "it would pass the limit on a file's size; write less, or raise the limit that `ulimit \
             -f` shows"
        }
        io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => {
            "the disk is full; free some space, or use another folder"
        }
        _ => return error,
    };
    io::Error::new(error.kind(), message)
}

impl Write for Stoppable<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.control.check().map_err(io::Error::other)?;
        self.file.write(bytes).map_err(with_remedy)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}

/// Writes beside `path` and renames over it, so a full disk or an interrupt leaves the old file
/// whole.
pub(crate) fn write_atomically(
    path: &Path,
    control: &Control,
    write: impl FnOnce(&mut (dyn Write + Send)) -> Result<()>,
) -> Result<()> {
    let attempt = || -> Result<()> {
        // Renaming over a link would replace the link, not the file that it names.
        let path = expand_home(path);
        let path = path.canonicalize().unwrap_or(path);
        let folder = folder_of(&path);
        if !folder.is_dir() {
            return Err(Error::new(format!(
                "the folder {} does not exist; create it first",
                folder.display()
            ))
            .with_kind(ErrorKind::Io));
        }
        // Opened as any new file is, so that it gets the usual permissions and not a temporary
        // file's.
        let draft = tempfile::Builder::new()
            .prefix(".logitlab-")
            .make_in(folder, |name| File::create_new(name))?;
        if let Ok(old) = path.metadata() {
            if !old.is_file() || old.permissions().readonly() {
                return Err(
                    Error::new("it is read-only or not a plain file; choose another name")
                        .with_kind(ErrorKind::Io),
                );
            }
            draft.as_file().set_permissions(old.permissions())?;
        }
        let mut writer = BufWriter::new(Stoppable {
            file: draft.as_file(),
            control,
        });
        write(&mut writer)?;
        writer.flush()?;
        drop(writer);
        draft.as_file().sync_all()?;
        control.check()?;
        draft.persist(&path).map_err(|failure| failure.error)?;
        Ok(())
    };
    attempt().map_err(|error| {
        let cause = match control.check() {
            Err(interrupt) => interrupt,
            Ok(()) => error,
        };
        cause.during(format!("cannot write {}", path.display()))
    })
}

/// [`write_atomically`] for content that is already in memory.
pub(crate) fn write_bytes(path: &Path, bytes: &[u8]) -> Result<()> {
    write_atomically(path, &Control::default(), |file| Ok(file.write_all(bytes)?))
}
