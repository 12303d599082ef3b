//! One run, from the arguments to the exit status.

mod arguments;
mod progress;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::{CommandFactory, Parser, ValueEnum};

use self::arguments::Cli;
use crate::base::Failure;
use crate::driver::{self, CONFIG_NAME, Checker};
use crate::lsp::{self, Ending};
use crate::report::{self, Colour, Console, Format, Report, View};
use crate::rules::Rule;

#[derive(Clone, Copy)]
enum Status {
    Clean = 0,
    Findings = 1,
    Incomplete = 2,
}

/// Runs serialcheck as its command line does: the first argument is the program's name, reports go to standard
/// output and notices to standard error.
///
/// The result is 0 if the code is clean, 1 if there are findings, and 2 if the check is incomplete.
pub fn run(arguments: impl IntoIterator<Item = impl Into<OsString> + Clone>) -> ExitCode {
    let status = match Cli::try_parse_from(arguments) {
        Ok(cli) => {
            let console = Console::new(cli.color);
            execute(&cli, &console).unwrap_or_else(|failure| {
                console.error(&failure);
                // rust-analyzer shows nothing of standard error.
                if cli.format == Format::Rustc && cli.output.is_none() {
                    let _ = console.print(&report::rustc_failure(&failure, &console.working_folder));
                }
                Status::Incomplete
            })
        }
        Err(usage) => {
            // Nothing can be said about a closed stream.
            let _ = usage.print();
            if usage.use_stderr() { Status::Incomplete } else { Status::Clean }
        }
    };
    ExitCode::from(status as u8)
}

fn execute(cli: &Cli, console: &Console) -> Result<Status, Failure> {
    refuse_to_overwrite(cli, [&cli.config, &cli.baseline, &cli.write_baseline].into_iter().flatten())?;
    if information(cli, cli.format).is_some() {
        return emit(cli, console, |format, _| information(cli, format).unwrap_or_default()).map(|()| Status::Clean);
    }
    let view = cli.view();
    refuse_format(view, cli.format)?;
    let (checker, options) = (Checker::new(cli.jobs)?, cli.options(&console.working_folder));
    if cli.lsp {
        // The protocol asks for 1 if there was no shutdown.
        return lsp::serve(checker, options).map(|ending| match ending {
            Ending::AfterShutdown => Status::Clean,
            Ending::Abrupt => Status::Findings,
        });
    }
    let outcome = progress::while_running(|progress| match cli.init {
        true => driver::init(&checker, &options, progress),
        false => checker.check(&options, progress),
    })?;
    refuse_to_overwrite(cli, outcome.inputs.iter())?;
    outcome.notices.iter().for_each(|notice| console.notice(notice));
    outcome.failures.iter().for_each(|failure| console.error(failure));
    let report = Report { outcome: &outcome, working_folder: &console.working_folder };
    emit(cli, console, |format, colour| report.render(view, format, colour))?;

    let fails = outcome.has_failing_findings() || (cli.fail_on_stale && outcome.stale > 0);
    Ok(match view {
        _ if !outcome.failures.is_empty() => Status::Incomplete,
        View::Findings if fails => Status::Findings,
        _ => Status::Clean,
    })
}

fn refuse_format(view: View, format: Format) -> Result<(), Failure> {
    if view.has(format) {
        return Ok(());
    }
    let flag = match view {
        View::Findings => return Err(Failure::new(Path::new("--format"), "mermaid is only for --list-stores")),
        View::Assumptions => "--list-assumptions",
        View::Stores => "--list-stores",
        View::Why(_) => "--why",
        View::Dump => "--dump",
    };
    let own = Format::value_variants().iter().filter(|it| view.has(**it)).filter_map(Format::to_possible_value);
    let names: Vec<_> = own.map(|it| it.get_name().to_owned()).collect();
    let listed = match &names[..] {
        [most @ .., last] if !most.is_empty() => format!("formats {} and {last}", most.join(", ")),
        only => format!("format {}", only.concat()),
    };
    Err(Failure::new(Path::new(flag), format!("has only the {listed}")))
}

/// The answer to an option that needs no check.
fn information(cli: &Cli, format: Format) -> Option<String> {
    if let Some(shell) = cli.completions {
        let mut script = Vec::new();
        clap_complete::generate(shell, &mut Cli::command(), "serialcheck", &mut script);
        return Some(String::from_utf8_lossy(&script).into_owned());
    }
    let explained = cli.explain.as_deref().and_then(|name| Rule::named(name).ok()).map(report::explain);
    explained.or_else(|| cli.list_rules.then(|| report::list_rules(format)))
}

fn emit(cli: &Cli, console: &Console, render: impl Fn(Format, Colour) -> String) -> Result<(), Failure> {
    let Some(path) = &cli.output else { return console.print(&render(cli.format, console.colour)) };
    console.print(&render(Format::Human, console.colour))?;
    std::fs::write(path, render(cli.format, Colour::Off))
        .map_err(|error| Failure::new(path, format!("cannot be written: {error}")))
}

/// `--output src/lib.rs` is more likely a slip than a wish.
fn refuse_to_overwrite<'a>(cli: &Cli, mut inputs: impl Iterator<Item = &'a PathBuf>) -> Result<(), Failure> {
    let Some(output) = cli.output.as_ref().filter(|path| path.is_file()) else { return Ok(()) };
    let is_named_like_one = |path: &Path| {
        path.extension().is_some_and(|extension| extension == "rs")
            || ["Cargo.toml", "Cargo.lock", CONFIG_NAME].iter().any(|name| path.ends_with(name))
    };
    let is_input = is_named_like_one(output)
        || dunce::canonicalize(output).is_ok_and(|path| is_named_like_one(&path))
        || inputs.any(|input| input.is_file() && same_file::is_same_file(input, output).unwrap_or(false));
    if is_input { Err(Failure::new(output, "is an input, which --output would overwrite")) } else { Ok(()) }
}
