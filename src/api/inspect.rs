//! From the files that a call would leave to the members that it adds and the runtime lacks.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::Result;

use super::member::{GLOBALS, Member};
use super::project::{self, Project};
use super::runtime::{Answer, Library, Runtime};
use super::scan::{References, scan};
use super::{Language, Revision};
use crate::os::Env;

const TIME_IN_ALL: Duration = Duration::from_secs(30);
const TIME_FOR_ONE: Duration = Duration::from_secs(15);
/// Each package is imported in a process of its own. The standard library takes one for all its modules.
const MOST_PACKAGES: usize = 8;

#[derive(Debug, Default)]
pub struct Report {
    pub absences: Vec<Absence>,
    /// Why some of the code could not be judged.
    pub unchecked: Option<String>,
}

#[derive(Debug)]
pub struct Absence {
    pub file: PathBuf,
    pub names: Vec<String>,
    /// The one that was asked, with its version.
    pub runtime: String,
    /// What the project says, if it names another version.
    pub other_version: Option<String>,
}

pub struct Inspector<'a> {
    env: &'a Env,
    project: Project,
    with_packages: bool,
    started: Instant,
    packages_probed: usize,
    report: Report,
}

impl<'a> Inspector<'a> {
    pub fn new(env: &'a Env, cwd: &Path, with_packages: bool) -> Self {
        let project = Project::around(cwd, env);
        let (started, report) = (Instant::now(), Report::default());
        Self { env, project, with_packages, started, packages_probed: 0, report }
    }

    pub fn inspect(mut self, revisions: &[Revision]) -> Report {
        for revision in revisions {
            match self.absence_in(revision, revisions) {
                Ok(absence) => self.report.absences.extend(absence),
                Err(error) => self.report.unchecked = Some(format!("{error:#}")),
            }
        }
        self.report
    }

    fn patience(&self) -> Duration {
        self.env.patience(TIME_FOR_ONE.min(TIME_IN_ALL.saturating_sub(self.started.elapsed())))
    }

    fn absence_in(&mut self, revision: &Revision, all: &[Revision]) -> Result<Option<Absence>> {
        let Revision { path, language, .. } = revision;
        let Some(found) = scan(path, &revision.after, self.patience())? else { return Ok(None) };
        if found.used.is_empty() {
            return Ok(None);
        }
        let Some(program) = self.project.program(*language, self.env) else { return Ok(None) };
        let mut runtime = Runtime::open(self.env, *language, &program, Library::Standard);

        // The usual call ends here, without a look at the earlier text or the project.
        let mut doubtful: Vec<_> = found.used.keys().collect();
        doubtful.retain(|member| match runtime.recall(member) {
            Some(Answer::Plausible) => false,
            Some(Answer::Foreign) => self.with_packages,
            Some(Answer::Missing(_)) | None => true,
        });
        if doubtful.is_empty() {
            return Ok(None);
        }
        self.keep_added(&mut doubtful, revision, &found)?;
        if *language == Language::Python {
            let mut own = BTreeMap::new();
            doubtful.retain(|member| {
                let is_own = || self.project.has_python_module(member.root(), path, all);
                !*own.entry(member.root()).or_insert_with(is_own)
            });
        }

        let mut missing = BTreeSet::new();
        let mut foreign = BTreeMap::<_, Vec<_>>::new();
        for (member, answer) in doubtful.iter().zip(runtime.ask(&doubtful, self.patience())?) {
            match answer {
                Answer::Missing(absent) => drop(missing.insert(absent)),
                Answer::Foreign if self.with_packages => {
                    foreign.entry(member.root()).or_default().push(*member);
                }
                Answer::Foreign | Answer::Plausible => {}
            }
        }
        for (package, members) in foreign {
            match self.missing_from_package(package, &members, revision, &program) {
                Ok(absent) => missing.extend(absent),
                Err(error) => self.report.unchecked = Some(format!("{package}: {error:#}")),
            }
        }

        // A global that Node lacks altogether belongs to another engine.
        let is_global = |member: &Member| member.root() == GLOBALS && member.names().count() == 2;
        missing.retain(|it| !found.is_tested(it) && !it.is_conditional(*language) && !is_global(it));
        Ok((!missing.is_empty()).then(|| Absence {
            file: path.clone(),
            names: missing.iter().map(Member::to_string).collect(),
            runtime: format!("{} {}", language.runtime_name(), runtime.version()),
            other_version: project::other_version(*language, path, runtime.version(), self.env),
        }))
    }

    fn keep_added(&self, members: &mut Vec<&Member>, revision: &Revision, now: &References) -> Result<()> {
        let Some(before) = revision.before() else {
            members.clear();
            return Ok(());
        };
        match scan(&revision.path, &before, self.patience())? {
            Some(earlier) => members.retain(|member| now.used.get(member) > earlier.used.get(member)),
            // The call repairs the file's syntax, so only a name that was not in it is surely new.
            None => members.retain(|member| member.names().skip(1).any(|name| !before.contains(name))),
        }
        Ok(())
    }

    fn missing_from_package(
        &mut self,
        package: &str,
        members: &[&Member],
        revision: &Revision,
        program: &Path,
    ) -> Result<Vec<Member>> {
        let library = match revision.language {
            Language::Python => Some(Library::SitePackages),
            Language::JavaScript => project::node_package(package, &revision.path).map(Library::NodePackage),
        };
        let Some(library) = library else { return Ok(Vec::new()) };
        let mut runtime = Runtime::open(self.env, revision.language, program, library);
        if members.iter().any(|member| runtime.recall(member).is_none()) {
            self.packages_probed += 1;
            anyhow::ensure!(
                self.packages_probed <= MOST_PACKAGES,
                "one call imports at most {MOST_PACKAGES} packages"
            );
        }
        let answers = runtime.ask(members, self.patience())?.into_iter();
        Ok(answers
            .filter_map(|it| if let Answer::Missing(absent) = it { Some(absent) } else { None })
            .collect())
    }
}
