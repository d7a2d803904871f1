//! Where Rust code is built. A folder serves one process at a time and is kept, so nothing is built
//! twice; a second process gets a folder of its own, which starts as a copy of one that has Polars
//! built.

use crate::base::{Control, Error, Result};
use include_dir::{Dir, DirEntry, include_dir};
use std::fs::{self, File};
use std::path::{Path, PathBuf};

/// The library's own source, so that Rust code can use it when the checkout is gone.
static SOURCE: Dir = include_dir!("$CARGO_MANIFEST_DIR/src");
const MANIFEST: &str = include_str!("../../../Cargo.toml");
pub(super) const LOCK_FILE: &str = include_str!("../../../Cargo.lock");

const QUICK_BUILD: &str =
    "[profile.dev.package.\"*\"]\nopt-level = 1\ndebug-assertions = false\nincremental = false\n";

/// A marker file, created in a folder once the library has been built there.
const BUILT: &str = "library-built";

pub(super) struct Workplace {
    root: PathBuf,
    pub folder: PathBuf,
    /// The folder's lock, which is released when this is dropped.
    _lock: File,
}

fn embedded(folder: &'static Dir, files: &mut Vec<(PathBuf, &'static [u8])>) {
    for entry in folder.entries() {
        match entry {
            DirEntry::Dir(folder) => embedded(folder, files),
            DirEntry::File(file) => {
                files.push((Path::new("src").join(file.path()), file.contents()))
            }
        }
    }
}

/// Copies a folder and keeps its modification times, from which cargo knows that nothing needs
/// rebuilding.
fn copy_folder(from: &Path, to: &Path, control: &Control) -> Result<()> {
    fs::create_dir_all(to)?;
    for entry in fs::read_dir(from)? {
        let entry = entry?;
        control.check()?;
        let name = entry.file_name();
        let copy = to.join(entry.file_name());
        // Skip the other process's user code, which may change as we read and is of no use here.
        if ["incremental", "ctx", "libctx", "code_", "libcode_"]
            .iter()
            .any(|own| name.to_string_lossy().starts_with(own))
        {
            continue;
        }
        if entry.file_type()?.is_dir() {
            copy_folder(&entry.path(), &copy, control)?;
        } else {
            fs::copy(entry.path(), &copy)?;
            File::open(&copy)?.set_modified(entry.metadata()?.modified()?)?;
        }
    }
    Ok(())
}

impl Workplace {
    /// The first folder that no other process holds.
    pub fn claim() -> Result<Self> {
        let cache = std::env::var_os("LOGITLAB_CACHE")
            .map(PathBuf::from)
            .or_else(|| Some(dirs::cache_dir()?.join("logitlab")));
        let root = std::path::absolute(cache.ok_or_else(|| {
            Error::new("there is no cache folder to build Rust code in; set LOGITLAB_CACHE")
        })?)?
        .join("rust");
        let mut number = 0;
        loop {
            let folder = root.join(format!("build-{number}"));
            fs::create_dir_all(&folder).map_err(|error| {
                Error::from(error).during(format!(
                    "cannot create {} (LOGITLAB_CACHE moves it)",
                    folder.display()
                ))
            })?;
            let lock = File::create(folder.join("lock"))?;
            match lock.try_lock() {
                Ok(()) => {
                    return Ok(Self {
                        root,
                        folder,
                        _lock: lock,
                    });
                }
                Err(fs::TryLockError::WouldBlock) => number += 1,
                Err(fs::TryLockError::Error(error)) => return Err(error.into()),
            }
        }
    }

    /// Writes the library's source, if it is not there yet, into a folder named for its content.
    fn unpack(&self) -> Result<PathBuf> {
        let mut files = vec![(PathBuf::from("Cargo.toml"), MANIFEST.as_bytes())];
        let mut crc = flate2::Crc::new();
        embedded(&SOURCE, &mut files);
        for (_, content) in &files {
            crc.update(content);
        }
        let folder = self.root.join(format!(
            "logitlab-{}-{:08x}",
            env!("CARGO_PKG_VERSION"),
            crc.sum()
        ));
        if !folder.exists() {
            let draft = tempfile::tempdir_in(&self.root)?;
            for (path, content) in files {
                fs::create_dir_all(crate::base::files::folder_of(&draft.path().join(&path)))?;
                fs::write(draft.path().join(path), content)?;
            }
            fs::rename(draft.keep(), &folder)?;
        }
        Ok(folder)
    }

    /// Calls `build` with the library's source, while no other process is building it.
    pub fn with_library(
        &self,
        control: &Control,
        build: impl FnOnce(&Path) -> Result<()>,
    ) -> Result<()> {
        let lock = File::create(self.root.join("library.lock"))?;
        while matches!(lock.try_lock(), Err(fs::TryLockError::WouldBlock)) {
            control.report(
                "waiting for another logitlab to finish building Polars",
                0,
                0,
            );
            control.check()?;
            std::thread::sleep(std::time::Duration::from_millis(50));
        }
        // Cargo finds this from every build folder. The user's own code keeps evcxr's fuller
        // optimisation.
        fs::create_dir_all(self.root.join(".cargo"))?;
        crate::base::files::write_bytes(
            &self.root.join(".cargo/config.toml"),
            QUICK_BUILD.as_bytes(),
        )?;
        let built = fs::read_dir(&self.root)?
            .flatten()
            .map(|entry| entry.path())
            .find(|folder| folder.join(BUILT).exists());
        if let Some(other) = built
            && !self.folder.join(BUILT).exists()
        {
            control.report("copying the built library", 0, 0);
            // Whatever could not be copied, cargo builds.
            let _ = copy_folder(&other.join("target"), &self.folder.join("target"), control);
        }
        build(&self.unpack()?)?;
        Ok(fs::write(self.folder.join(BUILT), "")?)
    }
}
