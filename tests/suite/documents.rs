//! The documents say what the code does.

use crate::support::*;
use std::collections::{BTreeMap, BTreeSet};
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

/// A module's place in the crate, or a path as it is written, such as `["super", "Frame"]`.
type Segments = Vec<String>;

/// What one source file defines and refers to. Its comments and unit tests are left out.
#[derive(Default)]
struct Source {
    /// The paths of its `use` statements, by the name that each brings in.
    imports: BTreeMap<String, Segments>,
    /// The words and signs of the rest of it.
    body: Vec<String>,
    /// The type and the name of each method that it adds to another file's type. To call one needs
    /// no import.
    methods: Vec<(String, String)>,
}

fn tokens(code: &str) -> Vec<String> {
    let mut spaced = String::new();
    for letter in code.replace("::", "∷").chars() {
        if letter.is_alphanumeric() || letter == '_' {
            spaced.push(letter);
        } else {
            spaced.extend([' ', letter, ' ']);
        }
    }
    spaced.split_whitespace().map(str::to_owned).collect()
}

impl Source {
    fn parse(text: &str) -> Self {
        let text = text.split("#[cfg(test)]\nmod tests").next().unwrap();
        let mut source = Self::default();
        let mut statement = Vec::new();
        let mut impl_type = None;
        let is_declaration = |line: &str| line.contains("mod ") && line.ends_with(';');
        let is_code = |line: &&str| !line.trim().starts_with("//") && !is_declaration(line);
        for line in text.lines().filter(is_code) {
            let words = tokens(line);
            let after = |keyword: &str| {
                let place = words.iter().position(|word| word == keyword)?;
                Some(&words[place + 1..])
            };
            if (line.trim().starts_with("use ") || line.starts_with("pub"))
                && let Some(rest) = after("use")
            {
                statement = rest.to_vec();
            } else if !statement.is_empty() {
                statement.extend_from_slice(&words);
            } else {
                if line.starts_with("impl") && after("for").is_none() {
                    let is_type =
                        |word: &&String| word.len() > 1 && word.starts_with(char::is_uppercase);
                    impl_type = words.iter().find(is_type).cloned();
                } else if line == "}" {
                    impl_type = None;
                } else if let (Some(owner), Some([name, ..])) = (&impl_type, after("fn")) {
                    source.methods.push((owner.clone(), name.clone()));
                }
                source.body.extend(words);
            }
            if statement.last().is_some_and(|last| last == ";") {
                source.add_imports(&std::mem::take(&mut statement));
            }
        }
        source
            .methods
            .retain(|(owner, _)| source.imports.contains_key(owner));
        source
    }

    /// Adds each path of a tree such as `super::{a, b::{C as D}};`.
    fn add_imports(&mut self, tree: &[String]) {
        let mut path = Segments::new();
        let mut prefix_lengths = vec![0];
        let mut name = None;
        for (place, token) in tree.iter().enumerate() {
            match token.as_str() {
                "∷" | "as" | "self" => {}
                "{" => prefix_lengths.push(path.len()),
                "," | "}" | ";" => {
                    if let Some(name) = name.take() {
                        self.imports.insert(name, path.clone());
                    }
                    if token == "}" {
                        prefix_lengths.pop();
                    }
                    path.truncate(*prefix_lengths.last().unwrap());
                }
                _ => {
                    if place == 0 || tree[place - 1] != "as" {
                        path.push(token.clone());
                    }
                    name = Some(token.clone());
                }
            }
        }
    }

    /// The paths that it uses. What a `mod.rs` only passes on is no use of its own.
    fn used_paths(&self, is_mod: bool) -> Vec<Segments> {
        let imported = self
            .imports
            .iter()
            .filter(|(name, _)| !is_mod || self.body.contains(name));
        let written = self
            .body
            .chunk_by(|a, b| a == "∷" || b == "∷")
            .filter(|run| run.len() > 1);
        written
            .map(|run| run.iter().step_by(2).cloned().collect())
            .chain(imported.map(|(_, path)| path.clone()))
            .collect()
    }

    /// Whether it plainly calls a method: as `Frame::compute`, as `frame.compute(`, or on `self` in
    /// a file that has other methods of that type.
    fn calls(&self, owner: &str, method: &str) -> bool {
        if !self.body.iter().any(|word| word == method) {
            return false;
        }
        let has = |pair: [&str; 2]| self.body.windows(2).any(|words| words == pair);
        let is_on_self = has(["impl", owner]) && !has(["fn", method]);
        self.body.windows(4).any(|call| {
            let is_receiver = call[0].eq_ignore_ascii_case(owner)
                || call[0].eq_ignore_ascii_case("self") && is_on_self;
            is_receiver && call[2] == method && (call[1] == "∷" || call[1] == "." && call[3] == "(")
        })
    }
}

/// The crate's source files, by their modules.
struct Sources(BTreeMap<Segments, Source>);

impl Sources {
    fn new(files: impl IntoIterator<Item = (String, String)>) -> Self {
        let parse = |(path, text): (String, String)| {
            let segments = path.trim_end_matches(".rs").split(['/', '\\']);
            let module = segments
                .filter(|name| !["mod", "lib"].contains(name))
                .map(str::to_owned);
            (module.collect(), Source::parse(&text))
        };
        Self(files.into_iter().map(parse).collect())
    }

    /// The module that defines what `path` names in `module`, through any re-exports. A name from
    /// another crate stays in `module`.
    fn resolve(&self, module: &[String], path: &[String]) -> Segments {
        let Some((first, rest)) = path.split_first() else {
            return module.to_vec();
        };
        let child = [module, &path[..1]].concat();
        match self
            .0
            .get(module)
            .and_then(|source| source.imports.get(first))
        {
            _ if first == "crate" => self.resolve(&[], rest),
            _ if first == "super" => self.resolve(&module[..module.len() - 1], rest),
            _ if self.0.contains_key(&child) => self.resolve(&child, rest),
            Some(import) if import[0] != *first => self.resolve(module, &[import, rest].concat()),
            _ => module.to_vec(),
        }
    }

    /// The other modules of its layer whose items or methods a module uses.
    fn needs(&self, module: &Segments) -> BTreeSet<Segments> {
        let source = &self.0[module];
        let is_mod = self
            .0
            .keys()
            .any(|other| other != module && other.starts_with(module));
        let paths = source.used_paths(is_mod);
        let mut needs: BTreeSet<_> = paths
            .iter()
            .map(|path| self.resolve(module, path))
            .collect();
        for (other, Source { methods, .. }) in &self.0 {
            if methods
                .iter()
                .any(|(owner, method)| source.calls(owner, method))
            {
                needs.insert(other.clone());
            }
        }
        needs.retain(|other| other != module && other.first() == module.first());
        needs
    }

    /// Each need in a layer that lies on a circle, as `a → b`.
    fn circles(&self, layer: &str) -> Vec<String> {
        let modules = self
            .0
            .keys()
            .filter(|module| module.first().is_some_and(|first| first == layer));
        let graph: BTreeMap<_, _> = modules.map(|module| (module, self.needs(module))).collect();
        assert!(graph.len() > 1, "{layer} has no files");
        let reaches = |from: &Segments, goal: &Segments| {
            let mut seen = BTreeSet::from([from]);
            let mut waiting = vec![from];
            while let Some(module) = waiting.pop() {
                waiting.extend(graph[module].iter().filter(|&next| seen.insert(next)));
            }
            seen.contains(goal)
        };
        let mut circles = Vec::new();
        for (module, needs) in &graph {
            for needed in needs.iter().filter(|needed| reaches(needed, module)) {
                circles.push(format!("{} → {}", module.join("/"), needed.join("/")));
            }
        }
        circles
    }
}

#[test]
fn the_core_has_no_import_circles() -> Test {
    let folder = root().join("src");
    let mut files = Vec::new();
    for path in files_below(&folder) {
        if path.extension().is_some_and(|extension| extension == "rs") {
            let name = path.strip_prefix(&folder)?.to_string_lossy().into_owned();
            files.push((name, std::fs::read_to_string(&path)?));
        }
    }
    let sources = Sources::new(files);
    let circles = ["numeric", "data", "model"]
        .map(|layer| sources.circles(layer))
        .concat();
    assert!(
        circles.is_empty(),
        "these imports form circles:\n{}",
        circles.join("\n")
    );
    Ok(())
}

#[test]
fn circles_are_found_through_re_exports_and_methods() {
    let circles = |frame: &str| {
        let files = [
            (
                "data/mod.rs",
                "pub use frame::Frame;\npub use truth::{\n    Truth,\n};",
            ),
            ("data/frame.rs", frame),
            (
                "data/truth.rs",
                "use super::Frame;\nimpl Frame {\n    fn truth(&self) {}\n}",
            ),
        ];
        Sources::new(files.map(|(path, text)| (path.to_owned(), text.to_owned()))).circles("data")
    };
    assert!(circles("// use super::Truth;\nuse std::fmt;").is_empty());
    for frame in [
        "use super::{Other, Truth as Known};",
        "use super::truth::{self, Class};",
        "struct Frame(crate::data::Truth);",
        "impl Frame {\n    fn known(&self) { self.truth() }\n}",
    ] {
        assert_eq!(
            circles(frame),
            ["data/frame → data/truth", "data/truth → data/frame"],
            "{frame}"
        );
    }
}
