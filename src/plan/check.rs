//! What keeps a plan from being built, and the order in which a whole one is.

use super::overlap::overlap;
use super::{FIELDS, Phase, Plan, with_fences};
use crate::text::{excerpt, is_one_of};

const SECTIONS: &str = "Intent,Decisions,Blast radius,Phases,Goal coverage,Progress,Owner actions";
/// Comparing files takes time with the square of their number.
const MAX_FILES: usize = 2000;

pub fn faults(plan: &Plan) -> Vec<String> {
    let missing = SECTIONS.split(',').filter(|name| plan.section(name).is_none());
    let mut found: Vec<_> = missing.map(|name| format!("the section `## {name}` is missing")).collect();
    if plan.phases.is_empty() {
        found.push("there is no `### Phase 1` under Phases".to_owned());
    }
    if plan.phases.len() + plan.phases.iter().map(|phase| phase.files().len()).sum::<usize>() > MAX_FILES {
        return vec![format!("there are over {MAX_FILES} phases and files; list directories instead")];
    }
    found.extend(plan.phases.iter().flat_map(|phase| phase_faults(plan, phase)));
    let (groups, stuck) = schedule(plan);
    if !stuck.is_empty() {
        let names: Vec<_> = stuck.iter().flatten().map(|phase| name(phase)).collect();
        found.push(format!("dependencies go in a circle, so these never start: {}", names.join(", ")));
    }
    found.extend(groups.iter().chain(&stuck).flat_map(|group| clashes(group)));
    found.extend(uncovered_goals(plan));
    found.extend(placeholders(plan));
    found
}

fn name(phase: &Phase) -> String {
    phase.id().map_or_else(|| format!("{:?}", excerpt(phase.label, 60)), |id| format!("phase {id}"))
}

fn phase_faults(plan: &Plan, phase: &Phase) -> Vec<String> {
    let mut found = Vec::new();
    match phase.id() {
        None => found.push("needs a heading such as `### Phase 1: its title`".to_owned()),
        Some(id) if plan.phase(&id).is_some_and(|first| !std::ptr::eq(first, phase)) => {
            found.push("has the number of an earlier phase".to_owned());
        }
        Some(_) => {}
    }
    for field in FIELDS.split(' ') {
        let is_empty = match field {
            "files" => phase.files().is_empty(),
            "steps" | "acceptance" => phase.values(field).all(super::is_filler),
            _ => phase.values(field).next().is_none(),
        };
        found.extend(is_empty.then(|| format!("has no `{field}`")));
    }
    for id in phase.dependencies() {
        match plan.phase(&id) {
            None => found.push(format!("depends on phase {id}, which does not exist")),
            Some(other) if other.group().is_some() && other.group() == phase.group() => {
                found.push(format!("depends on phase {id}, so they cannot share a parallel_group"));
            }
            Some(_) => {}
        }
    }
    found.into_iter().map(|fault| format!("{} {fault}", name(phase))).collect()
}

type Group<'p> = Vec<&'p Phase<'p>>;

/// The groups in an order that respects every dependency, then those that have no place in one.
pub fn schedule<'p>(plan: &'p Plan) -> (Vec<Group<'p>>, Vec<Group<'p>>) {
    let mut waiting: Vec<Group> = Vec::new();
    for phase in &plan.phases {
        match waiting.iter_mut().find(|group| phase.group().is_some() && group[0].group() == phase.group()) {
            Some(group) => group.push(phase),
            None => waiting.push(vec![phase]),
        }
    }
    let mut ordered = Vec::new();
    loop {
        let pending: Vec<_> = waiting.iter().flatten().filter_map(|phase| phase.id()).collect();
        // A dependency within a group is a fault of its own.
        let is_inner = |group: &Group, id: &String| {
            group[0].group().is_some() && group.iter().any(|phase| phase.id().as_ref() == Some(id))
        };
        let is_ready = |group: &Group| {
            let mut needed = group.iter().flat_map(|phase| phase.dependencies());
            needed.all(|id| !pending.contains(&id) || is_inner(group, &id))
        };
        match waiting.iter().position(is_ready) {
            Some(index) => ordered.push(waiting.remove(index)),
            None => return (ordered, waiting),
        }
    }
}

fn clashes(group: &[&Phase]) -> Vec<String> {
    let files: Vec<_> = group.iter().map(|phase| (name(phase), phase.files())).collect();
    let mut found = Vec::new();
    for (index, (first, ours)) in files.iter().enumerate() {
        for (second, theirs) in &files[index + 1..] {
            let shared = ours.iter().find(|file| theirs.iter().any(|other| overlap(file, other)));
            found.extend(shared.map(|file| {
                format!("{first} and {second} run in parallel, and both write {}", excerpt(file, 120))
            }));
        }
    }
    found
}

/// A goal is an outermost list item with what is indented below it, or a table's row.
fn uncovered_goals(plan: &Plan) -> Vec<String> {
    let Some(section) = plan.section("goal coverage") else { return Vec::new() };
    let mut goals: Vec<String> = Vec::new();
    for line in &section.lines {
        let after_number = line.trim_start_matches(|c: char| c.is_ascii_digit());
        let item = ["- ", "* ", ". ", "|"].iter().find_map(|mark| after_number.strip_prefix(mark));
        match (item, goals.last_mut()) {
            // The rule below a table's header.
            (Some(rule), _) if line.starts_with('|') && !rule.contains(char::is_alphanumeric) => {
                goals.pop();
            }
            (Some(goal), _) => goals.push(goal.to_owned()),
            (None, Some(goal)) if line.starts_with([' ', '\t']) => goal.push_str(line),
            (None, _) => {}
        }
    }
    if goals.is_empty() {
        return vec!["Goal coverage lists no goal".to_owned()];
    }
    let is_covered = |goal: &str| {
        let goal = goal.to_lowercase();
        let mentions = goal.split("phase").skip(1).map(|rest| rest.trim_start_matches('s'));
        let mut named = mentions.chain(goal.split('|').skip(1)).filter_map(super::id_in);
        named.any(|id| plan.phase(&id).is_some())
    };
    let uncovered = goals.iter().filter(|goal| !is_covered(goal));
    uncovered.map(|goal| format!("no phase is named for the goal {:?}", excerpt(goal, 60))).collect()
}

/// Code is passed over, since a plan may well be about a `TODO`.
fn placeholders(plan: &Plan) -> Vec<String> {
    let has_one = |line: &str| {
        line.split('`').step_by(2).any(|prose| {
            let mut words = prose.split(|c: char| !c.is_alphanumeric());
            words.any(|word| is_one_of(word, "TBD tbd TBC TODO FIXME"))
                || ["???", "<fill in"].iter().any(|mark| prose.contains(mark))
                || prose.ends_with(": ...")
                || prose.ends_with(": …")
        })
    };
    let lines = with_fences(plan.agreed_lines()).filter(|&(line, is_code)| !is_code && has_one(line));
    lines.map(|(line, _)| format!("a placeholder is left in {:?}", excerpt(line, 60))).collect()
}
