//! `serialcheck.toml`, and the same keys in a `Cargo.toml`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::{CONFIG_NAME, FailOn, Globs};
use crate::base::{Failure, Name, parse_toml, read_stream, read_text, read_toml};
use crate::rules::{Level, Rule, Runs, Selector};
use crate::syntax::parse_path;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Config {
    pub extend: Option<PathBuf>,
    pub member_configs: Option<bool>,
    pub select: Option<Vec<Selector>>,
    pub ignore: Vec<Selector>,
    pub exclude: Vec<Glob>,
    pub fail_on: Option<FailOn>,
    pub baseline: Option<PathBuf>,
    pub levels: BTreeMap<AdjustableRule, Level>,
    pub per_path_ignores: BTreeMap<Glob, Vec<Selector>>,
    pub resolver_types: Vec<ItemPath>,
    pub timeout_functions: Vec<ItemPath>,
}

/// Checked while it is read, so that an error has its position.
#[derive(PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(try_from = "String")]
pub struct Glob(pub String);

impl TryFrom<String> for Glob {
    type Error = ignore::Error;

    fn try_from(glob: String) -> Result<Self, Self::Error> {
        Globs::new(Path::new(""), [&glob]).map(|_| Glob(glob))
    }
}

/// A name, or the end of a path.
#[derive(Deserialize)]
#[serde(try_from = "String")]
pub struct ItemPath(pub Vec<Name>);

impl TryFrom<String> for ItemPath {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let path = parse_path(text.trim_start_matches("crate::").trim_start_matches("::"));
        path.map(ItemPath).ok_or_else(|| format!("`{text}` is not a plain path such as `bus::Ticket`"))
    }
}

#[derive(PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(try_from = "String")]
pub struct AdjustableRule(pub String);

impl TryFrom<String> for AdjustableRule {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        match Rule::named(&name)?.runs {
            Runs::Always => Err(format!("`{name}` is always an error")),
            Runs::ByDefault | Runs::Recommended | Runs::WhenSelected => Ok(AdjustableRule(name)),
        }
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Manifest {
    package: Section,
    workspace: Section,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Section {
    metadata: Metadata,
}

#[derive(Default, Deserialize)]
struct Metadata {
    serialcheck: Option<Config>,
}

/// One config, with where it is from.
pub struct Layer {
    pub config: Config,
    pub path: PathBuf,
    /// What its paths and globs are relative to.
    pub folder: PathBuf,
}

impl Layer {
    pub fn new(config: Config, path: PathBuf) -> Layer {
        Layer { config, folder: path.parent().unwrap_or(&path).to_owned(), path }
    }

    /// One that was found, and not named, must be a plain file: a pipe would block.
    pub fn read(path: &Path) -> Result<Layer, Failure> {
        let config = match path.ends_with("Cargo.toml") {
            true => {
                let Manifest { package, workspace } = read_toml(path)?;
                let config = package.metadata.serialcheck.or(workspace.metadata.serialcheck);
                config.ok_or_else(|| Failure::new(path, "has no `metadata.serialcheck` table"))?
            }
            false => read_toml(path)?,
        };
        Ok(Layer::new(config, path.to_owned()))
    }

    /// A pipe, as in `--config <(..)`, has no folder of its own.
    pub fn named(path: &Path, working_folder: &Path) -> Result<Layer, Failure> {
        if path.metadata().is_ok_and(|it| !it.is_file() && !it.is_dir()) {
            let config = parse_toml(path, &read_stream(path)?)?;
            return Ok(Layer { config, path: path.to_owned(), folder: working_folder.to_owned() });
        }
        Layer::read(
            &dunce::canonicalize(path).map_err(|error| Failure::new(path, format!("cannot be opened: {error}")))?,
        )
    }

    /// Itself, after all that it extends.
    pub fn with_ancestors(self) -> Result<Vec<Layer>, Failure> {
        let mut layers = vec![self];
        while let Some(written) = &layers[0].config.extend {
            let failure = |cause| Failure::new(&layers[0].path, format!("extends `{}`, {cause}", written.display()));
            let parent = dunce::canonicalize(layers[0].folder.join(written))
                .map_err(|error| failure(format!("which cannot be opened: {error}")))?;
            if layers.iter().any(|layer| layer.path == parent) {
                return Err(failure("which leads back to it".to_owned()));
            }
            layers.insert(0, Layer::read(&parent)?);
        }
        Ok(layers)
    }
}

/// The file that holds a folder's own config, valid or not.
pub fn config_in(folder: &Path) -> Option<PathBuf> {
    let (own, manifest) = (folder.join(CONFIG_NAME), folder.join("Cargo.toml"));
    if own.exists() {
        return Some(own);
    }
    // Someone else's broken manifest, far above, is no reason to stop.
    let text = read_text(&manifest).ok().filter(|text| text.contains("serialcheck"))?;
    let has_table = |all: toml::Table| {
        ["package", "workspace"].iter().filter_map(|it| all.get(*it)?.get("metadata")?.get("serialcheck")).count() > 0
    };
    toml::from_str(&text).map_or(true, has_table).then_some(manifest)
}
