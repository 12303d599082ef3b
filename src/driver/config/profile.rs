//! The settings that one config gives, with those that it extends and under the command line.

use std::path::{Path, PathBuf};

use super::file::{ItemPath, Layer};
use super::{FailOn, Globs};
use crate::base::{Failure, Name};
use crate::driver::Options;
use crate::knowledge::Vocabulary;
use crate::rules::{Level, RULES, Rule, Selector};

#[derive(Default)]
pub struct Profile {
    pub rules: Vec<&'static Rule>,
    pub fail_on: FailOn,
    /// Neither a config nor the command line chose the rules.
    pub is_unselected: bool,
    pub(super) applies_members: bool,
    pub(super) baseline: Option<PathBuf>,
    pub(super) excludes: Vec<Globs>,
    pub(super) per_path_ignores: Vec<(Globs, Vec<Selector>)>,
    pub(super) terms: Vec<Term>,
    /// The configs that it is from.
    pub(super) files: Vec<PathBuf>,
    levels: Vec<(&'static Rule, Level)>,
}

/// An entry of the project's own vocabulary.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Term {
    pub config: PathBuf,
    pub folder: PathBuf,
    pub kind: TermKind,
    pub path: Vec<Name>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum TermKind {
    ResolverType,
    TimeoutFunction,
}

impl Profile {
    /// A later layer replaces an earlier one's single values and `select`, and adds to its other lists and tables.
    pub(super) fn new(layer: Option<Layer>, options: &Options) -> Result<Profile, Failure> {
        let (mut profile, mut select, mut ignore) = (Profile::default(), None, options.ignore.clone());
        for Layer { config, path, folder } in layer.map(Layer::with_ancestors).transpose()?.unwrap_or_default() {
            let invalid = |cause| Failure::new(&path, cause);
            select = config.select.or(select);
            ignore.extend(config.ignore);
            profile.fail_on = config.fail_on.unwrap_or(profile.fail_on);
            profile.applies_members = config.member_configs.unwrap_or(profile.applies_members);
            profile.baseline = config.baseline.map(|path| folder.join(path)).or(profile.baseline);
            profile.excludes.push(Globs::new(&folder, config.exclude.iter().map(|glob| &glob.0)).map_err(invalid)?);
            for (glob, rules) in config.per_path_ignores {
                profile.per_path_ignores.push((Globs::new(&folder, [&glob.0]).map_err(invalid)?, rules));
            }
            let levels =
                config.levels.into_iter().filter_map(|(rule, level)| Some((Rule::named(&rule.0).ok()?, level)));
            profile.levels.extend(levels);
            for (kind, paths) in
                [(TermKind::ResolverType, config.resolver_types), (TermKind::TimeoutFunction, config.timeout_functions)]
            {
                let term = |ItemPath(names)| Term { config: path.clone(), folder: folder.clone(), kind, path: names };
                profile.terms.extend(paths.into_iter().map(term));
            }
            profile.files.push(path);
        }
        let select = options.select.as_deref().or(select.as_deref());
        Ok(Profile {
            rules: Selector::choose(select, &ignore),
            is_unselected: select.is_none(),
            fail_on: options.fail_on.unwrap_or(profile.fail_on),
            baseline: options.baseline.clone().or(profile.baseline),
            ..profile
        })
    }

    pub fn runs(&self, rule: &Rule) -> bool {
        self.rules.contains(&rule)
    }

    pub fn level_of(&self, rule: &Rule) -> Level {
        self.levels.iter().rfind(|(own, _)| *own == rule).map_or(rule.level, |(_, level)| *level)
    }

    /// Those that any of them runs.
    pub fn rules_of(profiles: &[&Profile]) -> Vec<&'static Rule> {
        RULES.into_iter().filter(|rule| profiles.iter().any(|profile| profile.runs(rule))).collect()
    }

    /// A type or function means the same in every package of one program.
    pub fn vocabulary_of(profiles: &[&Profile]) -> Vocabulary {
        let paths = |kind| {
            let terms = profiles.iter().flat_map(|profile| &profile.terms).filter(|term| term.kind == kind);
            terms.map(|term| term.path.clone()).collect::<std::collections::BTreeSet<_>>().into_iter().collect()
        };
        Vocabulary {
            resolver_types: paths(TermKind::ResolverType),
            timeout_functions: paths(TermKind::TimeoutFunction),
        }
    }

    pub(super) fn excludes(&self, file: &Path) -> bool {
        self.excludes.iter().any(|globs| globs.match_file(file))
    }
}
