//! The parts of the docs that are made from the tables of checks and settings. `UPDATE_DOCS=1` rewrites them.

use std::fs;
use std::path::{Path, PathBuf};

use anti_hall::checks::{self, Check, Class, Example};
use anti_hall::settings::{Spec, keys};

use crate::home::{BINARY, Home};

const OPENING: &str = "<!-- generated -->\n";
const CLOSING: &str = "<!-- /generated -->\n";

fn path(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(name)
}

fn read(name: &str) -> String {
    fs::read_to_string(path(name)).unwrap_or_else(|error| panic!("{name}: {error}"))
}

fn assert_is(name: &str, wanted: &str) {
    if std::env::var_os("UPDATE_DOCS").is_some() {
        fs::write(path(name), wanted).unwrap();
    }
    assert!(read(name) == wanted, "{name} is stale; run `UPDATE_DOCS=1 cargo test --test cli docs`");
}

/// A page without a generated block gets one after the first `after`, or else at its end.
fn assert_holds(name: &str, block: &str, after: Option<&str>) {
    let page = read(name);
    let marked = page
        .split_once(OPENING)
        .zip(page.split_once(CLOSING))
        .map(|((head, _), (_, tail))| (head.to_owned(), tail));
    let (head, tail) = marked.unwrap_or_else(|| {
        let (head, tail) =
            page.split_at(after.and_then(|mark| page.find(mark)).map_or(page.len(), |at| at + 1));
        (format!("{head}\n"), tail)
    });
    assert_is(name, &[&head, OPENING, block, CLOSING, tail].concat());
}

fn row(cells: &[&str]) -> String {
    format!("| {} |\n", cells.iter().map(|cell| cell.replace('|', "\\|")).collect::<Vec<_>>().join(" | "))
}

fn switch(check: &Check) -> String {
    let is_off = |spec: &Spec| spec.default_value() == false || spec.default_value() == "off";
    check.switch.map_or("none".into(), |spec| {
        format!("`{}`{}", spec.name, if is_off(spec) { ", off by default" } else { "" })
    })
}

fn told(example: &Example) -> String {
    let mut steps: Vec<_> = example.steps.iter().map(|step| step.describe()).collect();
    steps.dedup();
    let is_prepared = !example.setup.is_empty() || !example.env.is_empty();
    format!("{}{}", steps.join(", then "), if is_prepared { " (under the conditions below)" } else { "" })
}

#[test]
fn each_check_has_its_page() {
    for check in checks::all() {
        let triggers = check.triggers.iter().map(|trigger| trigger.label()).collect::<Vec<_>>().join("; ");
        let pause = match check.class {
            Class::Ordinary => format!("`anti-hall skip {}`, or `all`", check.name),
            Class::Safety => format!("`anti-hall skip {}` only", check.name),
            Class::Notice => "never".to_owned(),
        };
        let mut rows = vec![
            ["Runs", &triggers].map(str::to_owned),
            ["Setting".into(), switch(check)],
            ["Paused by".into(), pause],
        ];
        // Examples that differ only in how they are prepared would read alike.
        if check.fires.setup == check.passes.setup && check.fires.env == check.passes.env {
            rows.extend([
                ["Fires when".into(), told(&check.fires)],
                ["Passes when".into(), told(&check.passes)],
            ]);
        }
        let table: String = rows.iter().map(|[name, text]| row(&[name, text])).collect();
        assert_holds(
            &format!("docs/checks/{}.md", check.name),
            &format!("{}.\n\n| | |\n|---|---|\n{table}", check.purpose),
            Some("\n"),
        );
    }
    let pages = fs::read_dir(path("docs/checks")).unwrap().map(|entry| entry.unwrap().path());
    let orphans: Vec<_> =
        pages.filter(|page| checks::find(page.file_stem().unwrap().to_str().unwrap()).is_none()).collect();
    assert_eq!(orphans, [] as [PathBuf; 0]);
}

#[test]
fn the_list_of_checks_is_current() {
    let line =
        |check: &Check| row(&[&format!("[{0}](checks/{0}.md)", check.name), check.purpose, &switch(check)]);
    assert_holds(
        "docs/checks.md",
        &format!(
            "| Check | What it does | Setting |\n|---|---|---|\n{}",
            checks::all().map(line).collect::<String>()
        ),
        None,
    );
}

#[test]
fn the_list_of_settings_is_current() {
    let line = |spec: &&Spec| {
        let variables = spec.variables().map(|name| format!("`{name}`")).collect::<Vec<_>>().join(", ");
        let about = format!("{}{}", spec.about, if spec.risk.is_some() { " (`--confirmed`)" } else { "" });
        let default = Some(spec.default_value())
            .filter(|value| !value.is_null())
            .map_or("none".into(), |value| format!("`{value}`"));
        row(&[&format!("`{}`", spec.name), &default, &spec.kind.allowed(), &variables, &about])
    };
    let section = |specs: &[&Spec]| {
        let rows: String = specs.iter().map(line).collect();
        format!(
            "## {}\n\n| Setting | Default | Values | Variable | What it does |\n|---|---|---|---|---|\n{rows}",
            specs[0].section_and_key().0
        )
    };
    let all = keys::all();
    let sections: Vec<_> =
        all.chunk_by(|a, b| a.section_and_key().0 == b.section_and_key().0).map(section).collect();
    assert_holds("docs/settings.md", &sections.join("\n"), None);
}

#[test]
fn llms_txt_is_current() {
    let readme = read("README.md");
    let pages =
        readme.lines().filter_map(|line| line.strip_prefix("| [")?.strip_suffix(" |")?.split_once(" | "));
    let pages = pages.flat_map(|(link, about)| ["- [", link, ": ", about, "\n"]).collect::<String>();
    let checks = checks::all()
        .flat_map(|it| ["- [", it.name, "](docs/checks/", it.name, ".md): ", it.purpose, "\n"])
        .collect::<String>();
    assert_is(
        "llms.txt",
        &format!(
            "# anti-hall\n\n> {}.\n\n## Docs\n\n{pages}\n## Checks\n\n{checks}",
            env!("CARGO_PKG_DESCRIPTION")
        ),
    );
}

#[test]
fn every_link_between_pages_leads_somewhere() {
    for page in ["*.md", "docs/*.md", "docs/*/*.md"]
        .iter()
        .flat_map(|pattern| anti_hall::os::files::matching(&path(""), pattern))
    {
        let text = fs::read_to_string(&page).unwrap();
        for event in pulldown_cmark::Parser::new(&text) {
            if let pulldown_cmark::Event::Start(
                pulldown_cmark::Tag::Link { dest_url, .. } | pulldown_cmark::Tag::Image { dest_url, .. },
            ) = event
                && let Some(target) =
                    dest_url.split('#').next().filter(|it| !it.is_empty() && !it.contains("://"))
            {
                assert!(page.with_file_name(target).exists(), "{} links to {target}", page.display());
            }
        }
    }
}

#[test]
fn the_readmes_first_commands_show_what_it_says() {
    let home = Home::new();
    home.sh(&format!(
        "mkdir ~/bin && ln -s '{BINARY}' ~/bin/anti-hall && ln -s '{}' .",
        path("docs").display()
    ));
    let readme = read("README.md");
    let try_out = |start: &str| {
        let line = readme.lines().find(|line| line.starts_with(start)).unwrap();
        home.sh(&format!("PATH=~/bin:$PATH; {line}"))
    };

    assert!(try_out("anti-hall explain").starts_with("block  git-guard"));
    let audit = try_out("anti-hall audit docs/");
    assert!(audit.contains("1 backed claim, 1 unsupported claim") && audit.contains("1 failed"), "{audit}");
}
