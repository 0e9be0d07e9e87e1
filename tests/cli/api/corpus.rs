//! Every file of the installed Python's standard library and of the installed npm, sent as a new file: first as it
//! is, then with one member renamed to something that does not exist.

use std::path::Path;

use regex::Regex;

use super::write;
use crate::home::Home;

/// Members that files of the corpus use and that really do not exist, so that blocking them is right.
const REALLY_MISSING: [&str; 4] =
    ["http.createClient", "asyncio.futures.TimeoutError", "sqlite3.DENY", "tracemalloc._Frame"];

fn is_deserved(block: &str) -> bool {
    REALLY_MISSING.iter().any(|name| block.contains(&format!("uses `{name}`, missing")))
}

/// `uses` finds a statement that calls a member, with the module as its first group and the member as its second.
fn measure(home: &Home, find: &str, uses: &str, is_imported: impl Fn(&str, &str) -> bool) {
    let uses = Regex::new(uses).unwrap();
    let (mut false_blocks, mut missed, mut files, mut planted) = (Vec::new(), Vec::new(), 0, 0);
    for path in home.sh(find).lines() {
        let source = String::from_utf8_lossy(&std::fs::read(path).unwrap()).into_owned();
        let file = format!("new.{}", Path::new(path).extension().unwrap().display());
        files += 1;
        let block = write(home, &file, &source).block().filter(|text| !is_deserved(text));
        false_blocks.extend(block.map(|text| format!("{path}: {text}")));

        let sites: Vec<_> = uses.captures_iter(&source).filter(|it| is_imported(&source, &it[1])).collect();
        if let Some(site) = sites.get(sites.len() / 2) {
            let (head, tail) = source.split_at(site.get(2).unwrap().end());
            planted += 1;
            if !write(home, &file, &format!("{head}Invented{tail}")).stderr.contains("Invented`") {
                missed.push(format!("{path}:{}", head.lines().count()));
            }
        }
    }
    println!(
        "{files} files, {} false blocks, {} of {planted} caught",
        false_blocks.len(),
        planted - missed.len()
    );
    println!("missed: {missed:?}");
    assert!(false_blocks.is_empty(), "{}", false_blocks.concat());
    assert!(planted > 100 && missed.len() * 20 <= planted);
}

#[test]
#[ignore = "slow"]
fn the_python_standard_library() {
    let home = Home::bare();
    let ask = |what: &str| home.sh(&format!("python3 -c 'import os, sys; print(os.path.dirname({what}))'"));
    let find = format!("find '{}' -name '*.py' -not -path '*/site-packages/*'", ask("os.__file__"));
    let modules = home.sh("python3 -c 'import sys; print(*sys.stdlib_module_names)'");
    let path = format!("{}:{}", ask("sys.executable"), std::env::var("PATH").unwrap());
    let uses = r"(?m)^ *(?:\w+ = |return )?([a-z]\w+)\.([a-zA-Z]\w+)\(";
    measure(&home.with("PATH", &path), &find, uses, |source, module| {
        modules.split(' ').any(|it| it == module) && source.contains(&format!("\nimport {module}\n"))
    });
}

#[test]
#[ignore = "slow"]
fn npm() {
    let find = r#"find "$(dirname "$(realpath "$(command -v npm)")")/.." -type f \( -name '*.js' -o -name '*.[cm]js' -o -name '*.ts' \)"#;
    let uses = r"(?m)^\s*(?:(?:const|let|var) \w+ = |return )?(?:await )?(Object|Array|Promise|JSON|Math|Buffer|fs|path|os|util|crypto)\.(\w+)\(";
    let home = Home::bare();
    assert_eq!(home.sh("node -p 'typeof http.createClient'"), "undefined");
    measure(&home, find, uses, |source, module| {
        module.starts_with(char::is_uppercase) || source.contains(&format!("{module} = require('{module}')"))
    });
}
