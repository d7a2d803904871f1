//! The documents say what the code does.

use crate::support::*;
use std::path::{Path, PathBuf};

pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

/// Fails if a generated file is stale. `LOGITLAB_UPDATE=1` rewrites it.
pub fn check_generated(path: &str, content: &[u8]) -> Test {
    if std::env::var_os("LOGITLAB_UPDATE").is_some() {
        std::fs::write(root().join(path), content)?;
    }
    assert!(
        std::fs::read(root().join(path))? == content,
        "{path} is stale; run the tests with LOGITLAB_UPDATE=1"
    );
    Ok(())
}

fn files_below(folder: &Path) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(folder)
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.path());
    entries
        .flat_map(|path| {
            if path.is_dir() {
                files_below(&path)
            } else {
                vec![path]
            }
        })
        .collect()
}

/// The contents of a page's fenced blocks of one language.
fn blocks<'a>(page: &'a str, language: &'a str) -> impl Iterator<Item = &'a str> {
    page.split("```")
        .skip(1)
        .step_by(2)
        .filter_map(move |block| block.strip_prefix(language)?.strip_prefix('\n'))
}

fn run_in_scratch(script: &str) -> Test {
    let output = program(tempfile::tempdir()?.path())
        .args(["-c", script])
        .output()?;
    assert!(
        output.status.success(),
        "{script}\n{}",
        String::from_utf8_lossy(&output.stderr)
    );
    Ok(())
}

#[test]
fn the_reference_is_current_and_its_examples_run() -> Test {
    let page = logitlab::session::reference();
    check_generated("docs/reference.md", page.as_bytes())?;
    // Rust needs a toolchain and minutes of building; `tests/installed.py` runs it.
    for example in blocks(&page, "text").filter(|example| !example.starts_with("rust ")) {
        run_in_scratch(&format!(
            "load penguins; compare sex ~ bill_depth_mm + body_mass_g\n{example}"
        ))?;
    }
    Ok(())
}

#[test]
fn every_example_at_a_prompt_runs() -> Test {
    let pages = files_below(&root().join("docs"))
        .into_iter()
        .filter(|path| path.extension().is_some_and(|extension| extension == "md"));
    for path in pages.chain([root().join("README.md")]) {
        let page = std::fs::read_to_string(path)?;
        let statements: Vec<&str> = blocks(&page, "text")
            .flat_map(str::lines)
            .filter_map(|line| line.strip_prefix("» "))
            .collect();
        run_in_scratch(&statements.join("\n"))?;
    }
    Ok(())
}

#[test]
fn modules_keep_to_the_code_map() -> Test {
    let map = std::fs::read_to_string(root().join("docs/code-map.md"))?;
    let layers: Vec<&str> = map
        .lines()
        .filter_map(|line| line.strip_prefix("| `src/")?.split('/').next())
        .collect();
    for path in files_below(&root().join("src"))
        .into_iter()
        .filter(|path| path.extension().is_some_and(|extension| extension == "rs"))
    {
        let module = path
            .strip_prefix(root().join("src"))?
            .iter()
            .next()
            .unwrap()
            .to_string_lossy();
        if module.ends_with(".rs") {
            continue;
        }
        let place = layers
            .iter()
            .position(|layer| *layer == module)
            .unwrap_or_else(|| panic!("the code map lacks {module}"));
        let source = std::fs::read_to_string(&path)?;
        let code: String = source
            .lines()
            .filter(|line| !line.trim_start().starts_with("//"))
            .collect();
        for later in &layers[place + 1..] {
            assert!(
                !code.contains(&format!("crate::{later}::")),
                "{} imports {later}",
                path.display()
            );
        }
        assert!(
            place >= layers.iter().position(|layer| *layer == "data").unwrap()
                || !code.contains("polars::prelude"),
            "{} uses Polars",
            path.display()
        );
        assert!(
            module == "frontend"
                || path.ends_with("display/evcxr.rs")
                || !code.contains("println!"),
            "{} prints",
            path.display()
        );
    }
    Ok(())
}
