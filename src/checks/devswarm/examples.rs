//! What the examples of these checks share.

pub const PRIMARY: &[(&str, &str)] = &[("DEVSWARM_REPO_ID", "example")];
pub const CHILD: &[(&str, &str)] =
    &[("DEVSWARM_REPO_ID", "example"), ("DEVSWARM_SOURCE_BRANCH", "main"), ("DEVSWARM_BUILDER_ID", "worker")];

/// Makes the project a child's worktree, and then runs `$more` in the main checkout.
macro_rules! as_child {
    ($more:literal) => {
        concat!(
            "cd .. && mv project main && git -C main worktree add -q ../project && cd project && \
             anti-hall devswarm register worker && cd ../main && ",
            $more
        )
    };
}

pub const QUIET_CHILD: &str = as_child!("cd ../project && anti-hall devswarm heartbeat --summary finished");
pub const CHILD_WITH_MAIL: &str = as_child!("anti-hall devswarm send --to worker --message hello");
pub const ASKED_PRIMARY: &str = "anti-hall devswarm register-primary && git worktree add -q ../child && cd ../child && \
                                 anti-hall devswarm send --to-primary --question --message 'which port?'";
