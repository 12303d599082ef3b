//! Silences the sites that directives cover, and reports the directives that are wrong or idle.

use std::path::Path;

use rustc_hash::FxHashMap;

use crate::base::Location;
use crate::protocol::Written;
use crate::rules::{Draft, Label, Rule, Runs};
use crate::syntax::directives::{Claim, Directive};

pub struct Directives<'m> {
    pub all: Vec<Checked<'m>>,
    by_file: FxHashMap<&'m Path, Vec<usize>>,
}

pub struct Checked<'m> {
    pub written: &'m Written,
    /// The rules that an `allow` names, or what is wrong with the directive.
    pub allowed: Result<Vec<&'static Rule>, String>,
    pub silenced: Vec<(&'static Rule, Label)>,
}

impl<'m> Directives<'m> {
    pub fn new(written: &'m [Written]) -> Self {
        let check = |written| Checked { written, allowed: allowed_by(written), silenced: Vec::new() };
        let all: Vec<_> = written.iter().map(check).collect();
        let mut by_file: FxHashMap<_, Vec<_>> = FxHashMap::default();
        for (index, directive) in all.iter().enumerate() {
            by_file.entry(directive.written.location.path()).or_default().push(index);
        }
        Directives { all, by_file }
    }

    pub fn allows(&self, rule: &Rule) -> bool {
        self.all.iter().any(|directive| directive.silences(rule))
    }

    pub fn has_assumptions(&self) -> bool {
        self.all.iter().any(|directive| directive.written.assumed.is_some())
    }

    pub fn silence(&mut self, rule: &'static Rule, draft: &mut Draft) {
        let declaration = draft.declaration.as_ref();
        draft.sites.retain(|site| {
            let places = || declaration.into_iter().chain([site]).map(|label| &label.location);
            let mut nearby: Vec<_> =
                places().filter_map(|place| self.by_file.get(place.path())).flatten().copied().collect();
            nearby.retain(|&index| {
                self.all[index].silences(rule) && places().any(|place| self.all[index].written.covers(place))
            });
            nearby.iter().for_each(|&index| self.all[index].silenced.push((rule, site.clone())));
            nearby.is_empty()
        });
    }

    pub fn is_under_broken_assumption(&self, site: &Location) -> bool {
        let broken = self.all.iter().filter(|it| !it.written.breaches().is_empty());
        broken.flat_map(|it| &it.silenced).any(|(_, silenced)| silenced.location == *site)
    }

    pub fn invalid(&self) -> impl Iterator<Item = Draft> {
        self.all.iter().filter_map(|directive| {
            Some(Draft {
                message: format!("this directive is invalid: {}", directive.allowed.as_ref().err()?),
                note: "it silences nothing and checks nothing".into(),
                help: vec!["write `// serialcheck: allow(rule) why` or `// serialcheck: assume(NAME == 1) why`".into()],
                ..directive.draft("has no effect")
            })
        })
    }

    /// `has_run` tells whether a rule had its chance to report where a directive stands.
    pub fn unused(&self, has_run: impl Fn(&Written, &'static Rule) -> bool) -> Vec<Draft> {
        let is_idle = |directive: &&Checked| {
            let ran = |rule: &&'static Rule| has_run(directive.written, rule) && !rule.is_about_directives();
            directive.silenced.is_empty()
                && directive.allowed.as_ref().is_ok_and(|rules| !rules.is_empty() && rules.iter().all(ran))
        };
        let drafts = self.all.iter().filter(is_idle).map(|directive| Draft {
            message: "this `allow` silences nothing".into(),
            note: "it would hide a real fault that is added here later".into(),
            help: vec!["remove it, or move it to the site or declaration that it is about".into()],
            ..directive.draft("no finding is covered")
        });
        drafts.collect()
    }
}

impl Checked<'_> {
    fn silences(&self, rule: &Rule) -> bool {
        match (&self.allowed, &self.written.assumed) {
            (Ok(_), Some(_)) => rule.is_serial(),
            (Ok(rules), None) => rules.contains(&rule),
            (Err(_), _) => false,
        }
    }

    fn draft(&self, label: &str) -> Draft {
        Draft {
            package: self.written.package,
            subject: heading(&self.written.directive),
            sites: vec![Label::new(self.written.location.clone(), label)],
            ..Draft::default()
        }
    }
}

/// The directive without its reason.
pub fn heading(directive: &Directive) -> String {
    match &directive.claim {
        Ok(Claim::Allow(rules)) => format!("allow({})", rules.join(", ")),
        Ok(Claim::AllowFile(rules)) => format!("allow-file({})", rules.join(", ")),
        Ok(Claim::Assume(path)) => format!("assume({} == 1)", path.join("::")),
        Err(_) => "directive".to_owned(),
    }
}

fn allowed_by(written: &Written) -> Result<Vec<&'static Rule>, String> {
    let rule = |name: &String| match Rule::named(name)? {
        rule if rule.runs == Runs::Always => Err(format!("`{name}` cannot be allowed")),
        rule => Ok(rule),
    };
    match (&written.directive.claim, &written.assumed) {
        (Err(problem), _) | (_, Some(Err(problem))) => Err(problem.clone()),
        (Ok(Claim::Allow(names) | Claim::AllowFile(names)), _) => names.iter().map(rule).collect(),
        (Ok(Claim::Assume(_)), _) => Ok(Vec::new()),
    }
}
