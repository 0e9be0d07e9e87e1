//! Opening the mesh's folder to Codex's sandbox. `tests/clients` runs the sandbox itself.

use super::swarm::Swarm;

#[test]
fn install_adds_only_the_mesh_folder_and_uninstall_takes_out_only_that() {
    for before in ["model = \"m\"\n", "[sandbox_workspace_write]\nwritable_roots = [\"/data\"] # mine\n"] {
        let swarm = Swarm::new();
        swarm.home.write("../.codex/config.toml", before);
        for _ in 0..2 {
            swarm.home.run(&["install", "--codex", "--mesh", "--no-self-tests"]).ok();
        }
        let config: toml::Table = swarm.home.read("../.codex/config.toml").parse().unwrap();
        let roots = config["sandbox_workspace_write"]["writable_roots"].as_array().unwrap();
        assert_eq!(
            (roots.len(), roots.last().unwrap().as_str()),
            (1 + before.matches("/data").count(), swarm.mesh_dir().to_str())
        );
        assert!(swarm.mesh_dir().is_dir());
        swarm.home.run(&["uninstall", "--codex"]).ok();
        assert_eq!(swarm.home.read("../.codex/config.toml"), before);
    }
}
