//! Reports for people.

use std::collections::BTreeMap;
use std::rc::Rc;

use ariadne::{Color, Config, Fmt, ReportKind, Source};

use super::excerpt::{Excerpt, Excerpts};
use super::text::{place, printable};
use super::{Colour, Report};
use crate::base::Location;
use crate::base::spelling::count;
use crate::driver::Census;
use crate::rules::{Finding, Label, Level};

/// More would not fit a screen; the other formats have them all.
const MAX_RELATED: usize = 24;

pub fn render(report: &Report, colour: Colour) -> String {
    let mut excerpts = Excerpts::default();
    let drawn: String =
        report.outcome.findings.iter().map(|finding| draw(report, finding, colour, &mut excerpts) + "\n").collect();
    drawn + &summary(report)
}

pub fn render_short(report: &Report) -> String {
    report.outcome.findings.iter().map(|finding| one_line(report, finding)).collect()
}

pub fn one_line(report: &Report, finding: &Finding) -> String {
    let at = report.place(&finding.site.location);
    format!("{at}: {}[{}]: {}\n", finding.level.name(), finding.rule.name, printable(&finding.message))
}

/// The site, the first related places, and every step with its number. Each place has one label.
fn labels_to_draw(finding: &Finding) -> Vec<Label> {
    let mut by_place: BTreeMap<&Location, Vec<String>> = BTreeMap::new();
    for (step, number) in finding.steps.iter().zip(1..) {
        by_place.entry(&step.location).or_default().push(format!("({number}) {}", step.message));
    }
    for label in finding.labels().take(MAX_RELATED + 1) {
        // A step there says all that the label would.
        by_place.entry(&label.location).or_insert_with(|| vec![label.message.clone()]);
    }
    by_place.into_iter().map(|(location, messages)| Label::new(location.clone(), messages.join("; "))).collect()
}

pub fn draw(report: &Report, finding: &Finding, colour: Colour, excerpts: &mut Excerpts) -> String {
    let accent = if finding.level == Level::Error { Color::Red } else { Color::Yellow };
    let labels = labels_to_draw(finding);
    let mut labels: Vec<&Label> = labels.iter().collect();
    labels.sort_by_key(|label| (label.location.path() != finding.site.location.path(), &label.location));

    let (mut sources, mut drawn, mut headings, mut site) = (Vec::new(), Vec::new(), Vec::new(), None);
    for in_file in labels.chunk_by(|a, b| a.location.path() == b.location.path()) {
        let name = place(&report.local_path(in_file[0].location.path()), None);
        let Excerpt { source, ranges } = excerpts.of(&in_file[0].location.file, in_file);
        for (label, (range, seeming)) in in_file.iter().zip(ranges) {
            let is_site = label.location == finding.site.location;
            if is_site {
                site = Some((name.clone(), range.clone()));
            }
            // In a clipped line, ariadne counts the column in what is left.
            if seeming != label.location.span.start {
                headings.push((format!("{name}:{seeming} "), format!("{name}:{} ", label.location.span.start)));
            }
            let arrow = ariadne::Label::new((name.clone(), range)).with_message(printable(&label.message));
            drawn.push(arrow.with_color(if is_site { accent } else { Color::Cyan }).with_order(drawn.len() as i32));
        }
        sources.push((name, source));
    }

    let config = Config::new().with_color(colour == Colour::On);
    let mut builder =
        ariadne::Report::build(ReportKind::Error, site.unwrap_or_default()).with_config(config).with_labels(drawn);
    let hidden = finding.related.len().saturating_sub(MAX_RELATED);
    let more = if hidden > 0 {
        format!(" ({} not shown: see --format json)", count(hidden, "more place"))
    } else {
        String::new()
    };
    builder.add_note(printable(&finding.note) + &more);
    builder.add_help(finding.help.iter().map(|help| printable(help)).collect::<Vec<_>>().join("\n"));

    let mut picture = Vec::new();
    // Writing to memory cannot fail.
    let _ = builder.finish().write(Sources(sources), &mut picture);

    // ariadne's own first line cannot take rustc's `level[rule]` form, which editors and people know.
    let picture = String::from_utf8_lossy(&picture);
    let body = picture.lines().skip(1).map(|line| line.trim_end().to_owned() + "\n").collect::<String>();
    let body = headings.iter().fold(body, |body, (seeming, real)| body.replacen(seeming, real, 1));
    let title = format!("{}[{}]", finding.level.name(), finding.rule.name).fg((colour == Colour::On).then_some(accent));
    format!("{title}: {}\n{body}", printable(&finding.message))
}

struct Sources(Vec<(String, Rc<Source>)>);

impl ariadne::Cache<String> for Sources {
    type Storage = String;

    fn fetch(&mut self, name: &String) -> Result<&Source, impl std::fmt::Debug> {
        self.0.iter().find(|(own, _)| own == name).map(|(_, source)| &**source).ok_or("not a labelled file")
    }

    fn display<'a>(&self, name: &'a String) -> Option<impl std::fmt::Display + 'a> {
        Some(name)
    }
}

pub fn summary(report: &Report) -> String {
    let errors = report.outcome.findings.iter().filter(|finding| finding.level == Level::Error).count();
    let found = match (errors, report.outcome.findings.len() - errors) {
        (0, 0) => "no findings".to_owned(),
        (0, warnings) => count(warnings, "warning"),
        (errors, 0) => count(errors, "error"),
        (errors, warnings) => format!("{} and {}", count(errors, "error"), count(warnings, "warning")),
    };
    let mut line = format!("serialcheck: {found} in {}", count(report.outcome.files, "file"));
    for (number, what) in [(report.outcome.suppressed, "suppressed"), (report.outcome.baselined, "baselined")] {
        if number > 0 {
            line += &format!(", {number} {what}");
        }
    }
    line += &format!("; {}", coverage(report));
    if report.outcome.settings.root.is_unselected {
        line += "; `--select recommended` runs more rules";
    }
    line + "\n"
}

/// How many stores were checked, and what was not understood or not checked.
pub fn coverage(report: &Report) -> String {
    let Census { stores, unclear_stores, unread_items } = report.outcome.census;
    let mut text = format!("{} checked", count(stores, "store"));
    if unclear_stores > 0 {
        text += &format!(", {unclear_stores} not fully understood");
    }
    if unread_items > 0 {
        text += &format!("; {} not understood", count(unread_items, "item"));
    }
    if !report.outcome.failures.is_empty() {
        text += &format!("; incomplete, with {}", count(report.outcome.failures.len(), "problem"));
    }
    text
}
