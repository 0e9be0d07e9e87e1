//! Sessions as readers, and the floor beneath them.

use std::collections::BTreeMap;

use super::swarm::{Claude, Swarm, ack, bodies};

#[test]
fn each_session_sees_all_mail_and_only_running_ones_hold_the_floor() {
    let swarm = Swarm::new();
    let (primary, child) = (swarm.primary(), swarm.child("kid"));
    let (mut one, mut two) = (child.claude("one"), child.claude("two"));
    one.ok("ensure");
    two.ok("ensure");
    primary.ok("send --to kid --message a");
    let by_others = || primary.ok("inbox count kid")["unreadTotal"].clone();

    let read = one.ok("inbox read-primary");
    assert_eq!(two.run(&ack(&read))["reason"], "receipt-reader-mismatch");
    one.ok(&ack(&read));
    child.ok("inbox ack");
    assert_eq!((one.ok("inbox count")["unreadTotal"].clone(), by_others()), (0.into(), 1.into()));
    assert_eq!(bodies(&two.ok("inbox read-primary")), ["a"]);

    // Codex's sandbox sees no other process, which is no proof that one is gone.
    drop(two);
    assert_eq!(primary.with("CODEX_THREAD_ID", "t").ok("inbox count kid")["unreadTotal"], 1);
    assert_eq!(by_others(), 0);
}

#[test]
fn a_visiting_session_and_a_reused_pid_never_hold_the_floor() {
    let swarm = Swarm::new();
    let (primary, child) = (swarm.primary(), swarm.child("kid"));
    let (mut visitor, mut owner, mut former) =
        (primary.claude("visitor"), child.claude("owner"), child.claude("former"));
    visitor.ok("inbox ack kid --ack-as-owner");
    visitor.ok(&format!(
        "inbox count >/dev/null; cd {}; '{}' devswarm ensure",
        child.dir.display(),
        crate::home::BINARY
    ));
    former.ok("ensure");
    swarm.sql("UPDATE readers SET started_at = 1000 WHERE pid > 0");
    primary.ok("send --to kid --message a");
    owner.ok("inbox ack");
    assert_eq!(primary.ok("inbox count kid")["unreadTotal"], 0);
}

/// One mailbox, as simply as it can be said.
#[derive(Default)]
struct Model {
    bodies: Vec<String>,
    floor: usize,
    /// Reader 0 is the shared position.
    positions: BTreeMap<usize, usize>,
    running: BTreeMap<usize, Claude>,
    is_archived: bool,
}

impl Model {
    fn position(&self, reader: usize) -> usize {
        self.floor.max(self.positions.get(&reader).copied().unwrap_or(0))
    }

    fn settle(&mut self) {
        let running = self.positions.iter().filter(|(reader, _)| self.running.contains_key(reader));
        let lowest = running.map(|(_, &position)| position).min();
        self.floor = self.floor.max(lowest.or(self.positions.values().copied().max()).unwrap_or(0));
    }
}

#[test]
fn random_histories_match_the_model() {
    for seed in 0..3 {
        let mut random = fastrand::Rng::with_seed(seed);
        let swarm = Swarm::new();
        let (primary, child) = (swarm.primary(), swarm.child("kid"));
        let (mut model, mut receipts) = (Model::default(), Vec::new());
        for step in 1..=70 {
            let reader = random.choice(model.running.keys().copied().chain([0]).collect::<Vec<_>>()).unwrap();
            let run = |model: &mut Model, reader, line: &str| match model.running.get_mut(&reader) {
                Some(session) => session.run(line),
                None => child.run(line).json(),
            };
            let at = format!("seed {seed}, step {step}");
            match random.usize(..20) {
                0..=5 => {
                    let sent = primary.run(&format!("send --to kid --message m{step}")).code == 0;
                    assert_eq!(sent, !model.is_archived, "{at}");
                    model.bodies.extend(sent.then(|| format!("m{step}")));
                }
                6..=10 => {
                    let (limit, from) = (random.usize(1..4), model.position(reader));
                    let read = run(&mut model, reader, &format!("inbox read-primary --limit {limit}"));
                    let to = model.bodies.len().min(from + limit);
                    assert_eq!(bodies(&read), model.bodies[from..to], "{at}");
                    receipts.extend((to > from).then(|| (reader, to, ack(&read))));
                }
                11..=15 if !receipts.is_empty() => {
                    let (owner, to, line) =
                        &receipts[random.usize(receipts.len().saturating_sub(3)..receipts.len())];
                    let reader =
                        if *owner == 0 || model.running.contains_key(owner) { *owner } else { reader };
                    assert_eq!(run(&mut model, reader, line)["ok"], reader == *owner, "{at}");
                    if reader == *owner {
                        model.positions.insert(reader, model.position(reader).max(*to));
                    }
                }
                16 | 17 if !model.is_archived => {
                    model
                        .running
                        .entry(step)
                        .or_insert_with(|| child.claude(&format!("s{step}")))
                        .ok("ensure");
                    model.positions.insert(step, model.floor);
                }
                18 => drop(model.running.remove(&reader)),
                19 => {
                    model.is_archived ^= true;
                    let mark = if model.is_archived { r#"'{"at":1,"by":"anti-hall"}'"# } else { "NULL" };
                    swarm.sql(&format!("UPDATE workspaces SET archived = {mark} WHERE id = 'kid'"));
                }
                _ => {}
            }
            model.settle();
            assert_eq!(
                primary.ok("inbox count kid")["unreadTotal"],
                model.bodies.len() - model.floor,
                "{at}"
            );
        }
    }
}
