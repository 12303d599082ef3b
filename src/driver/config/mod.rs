//! The settings of one run: the command line, over the config that applies to a path, over the defaults.

mod file;
mod globs;
mod profile;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde::Deserialize;

use self::file::Layer;
pub use self::file::config_in;
use self::globs::Globs;
pub use self::profile::Profile;
use self::profile::TermKind;
use super::{ConfigSource, Options};
use crate::base::{Failure, Name, parse_toml, paths};
use crate::rules::{Level, Rule, Runs};
use crate::workspace::Discovery;

pub const CONFIG_NAME: &str = "serialcheck.toml";

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum FailOn {
    #[default]
    Warning,
    Error,
    Never,
}

impl FailOn {
    pub fn includes(self, level: Level) -> bool {
        self == FailOn::Warning || (self == FailOn::Error && level == Level::Error)
    }
}

pub struct Settings {
    pub root: Profile,
    /// By their folders.
    members: BTreeMap<PathBuf, Profile>,
}

impl Settings {
    pub(super) fn new(
        options: &Options,
        discovery: &Discovery,
        notices: &mut Vec<Failure>,
    ) -> Result<Settings, Failure> {
        let start = paths::common_folder(&discovery.named);
        let layer = match &options.config {
            ConfigSource::Search => start.ancestors().find_map(config_in).map(|path| Layer::read(&path)).transpose()?,
            ConfigSource::File(path) => Some(Layer::named(path, &options.working_folder)?),
            ConfigSource::Draft(path, text) => Some(Layer::new(parse_toml(path, text)?, path.clone())),
            ConfigSource::None => None,
        };
        let mut root = Profile::new(layer, options)?;
        let excludes = Globs::new(&options.working_folder, &options.exclude);
        root.excludes.push(excludes.map_err(|cause| Failure::new(Path::new("--exclude"), cause))?);

        let mut settings = Settings { root, members: BTreeMap::new() };
        if settings.root.applies_members || matches!(options.config, ConfigSource::Search) {
            for (folder, path) in settings.member_configs(&start, discovery) {
                if settings.root.applies_members {
                    settings.members.insert(folder, Profile::new(Some(Layer::read(&path)?), options)?);
                } else {
                    let cure = "`member-configs = true` in the config of the workspace's root applies it";
                    notices.push(Failure::new(&path, format!("this config was passed over; {cure}")));
                }
            }
        }
        if settings.profiles().flat_map(|profile| &profile.rules).all(|rule| rule.runs == Runs::Always) {
            notices.push(Failure::new(Path::new("--select"), "no rule is left, so only directives are checked"));
        }
        Ok(settings)
    }

    /// For each package that is checked, the config that a run in its folder would find before it got to `start`.
    fn member_configs(&self, start: &Path, discovery: &Discovery) -> BTreeMap<PathBuf, PathBuf> {
        let packages = discovery.groups.iter().flatten().map(|package| package.folder.as_path());
        let checked = packages.filter(|folder| discovery.files_under(folder).iter().any(|file| !self.excludes(file)));
        let nearest = checked.filter_map(|folder| {
            let mut below = folder.ancestors().take_while(|it| it.starts_with(start) && *it != start);
            below.find_map(|folder| Some((folder.to_owned(), config_in(folder)?)))
        });
        nearest.filter(|(_, path)| !self.root.files.contains(path)).collect()
    }

    pub fn at(&self, path: &Path) -> &Profile {
        path.ancestors().find_map(|folder| self.members.get(folder)).unwrap_or(&self.root)
    }

    /// By the root's config.
    pub fn level_of(&self, rule: &Rule) -> Level {
        self.root.level_of(rule)
    }

    /// What the root's config says about a path holds in a member too.
    pub fn excludes(&self, file: &Path) -> bool {
        self.root.excludes(file) || self.at(file).excludes(file)
    }

    pub(super) fn excludes_file_or_folder(&self, path: &Path) -> bool {
        let mut all = self.root.excludes.iter().chain(&self.at(path).excludes);
        all.any(|globs| if path.is_dir() { globs.match_folder(path) } else { globs.match_file(path) })
    }

    pub(super) fn ignores(&self, file: &Path, rule: &Rule) -> bool {
        let mut all = self.root.per_path_ignores.iter().chain(&self.at(file).per_path_ignores);
        all.any(|(globs, selectors)| selectors.iter().any(|it| it.takes(rule)) && globs.match_file(file))
    }

    pub(super) fn baselines(&self) -> BTreeSet<&Path> {
        let mut resolved = BTreeSet::new();
        let all = self.profiles().filter_map(|profile| profile.baseline.as_deref());
        all.filter(|path| resolved.insert(dunce::canonicalize(path).unwrap_or(path.to_path_buf()))).collect()
    }

    pub(super) fn files(&self) -> impl Iterator<Item = &Path> {
        self.profiles().flat_map(|profile| &profile.files).map(PathBuf::as_path)
    }

    /// A run over a part of a workspace cannot tell: the match may be in a package that it did not read.
    pub(super) fn idle_vocabulary(&self, matched: &[Vec<Name>], unseen: &[&Path]) -> Vec<Failure> {
        let terms: BTreeSet<_> = self.profiles().flat_map(|profile| &profile.terms).collect();
        let idle = terms
            .into_iter()
            .filter(|term| !matched.contains(&term.path) && !unseen.iter().any(|it| it.starts_with(&term.folder)));
        let notices = idle.map(|term| {
            let key = match term.kind {
                TermKind::ResolverType => "resolver-types",
                TermKind::TimeoutFunction => "timeout-functions",
            };
            let name = term.path.join("::");
            Failure::new(&term.config, format!("`{name}` in `{key}` matches nothing; check its spelling, or remove it"))
        });
        notices.collect()
    }

    fn profiles(&self) -> impl Iterator<Item = &Profile> {
        std::iter::once(&self.root).chain(self.members.values())
    }
}
