//! Paths that no shell has expanded. These tests load settings, and open no store.

use std::fs;
use std::path::Path;

use bardo_tools::config::{Environment, expand_path};
use bardo_tools::{Result, Settings, ToolRegistry};
use bardo_tools_testkit::assert_has;

const UNEXPANDED: [&str; 9] = [
    "${XDG_DATA_HOME}/bardo",
    "${userHome}/.bardo",
    "$HOMEDIR/.bardo",
    "${HOME}.bardo",
    "/home/$USER/.bardo",
    "/srv/$(whoami)",
    "~/${NAME}",
    "~golem/.bardo",
    "%USERPROFILE%/.bardo",
];

fn load(toml: &str, variables: &[(&str, &str)]) -> Result<Settings> {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("golem.toml");
    fs::write(&file, toml).unwrap();
    Settings::load_from(Some(&file), &variables.iter().copied().collect())
}

#[test]
fn each_spelling_of_the_users_home_is_one_folder_in_every_setting() {
    let expected = std::env::home_dir().unwrap().join("a");
    for path in ["~/a", "$HOME/a", "${HOME}/a", "${HOME}//a/"] {
        let in_file = format!(
            "home = '{path}'\ntoken_lists = ['{path}']\n\
             wallet = {{ keystore = '{path}', password_file = '{path}' }}"
        );
        let names = ["BARDO_HOME", "BARDO_WALLET_KEYSTORE", "BARDO_WALLET_PASSWORD_FILE"];
        let in_file = load(&in_file, &[("BARDO_CACHE_DIR", path)]).unwrap();
        assert_eq!([&in_file.token_lists[0], in_file.cache_dir.as_ref().unwrap()], [&expected; 2]);
        assert_eq!(in_file.server.locate(Path::new(path)).unwrap(), expected);
        for Settings { home, wallet, .. } in
            [in_file, load("", &names.map(|name| (name, path))).unwrap()]
        {
            for found in [home, wallet.keystore, wallet.password_file] {
                assert_eq!(found.unwrap(), expected, "{path}");
            }
        }
    }
}

#[test]
fn any_other_variable_is_refused_by_the_settings_name() {
    let variables = [
        "BARDO_HOME",
        "BARDO_CONFIG",
        "BARDO_CACHE_DIR",
        "BARDO_WALLET_KEYSTORE",
        "BARDO_WALLET_PASSWORD_FILE",
    ];
    let empty = tempfile::tempdir().unwrap();
    for path in UNEXPANDED {
        for name in variables {
            let set = [("BARDO_HOME", empty.path().to_str().unwrap()), (name, path)];
            let error = Settings::load_from(None, &Environment::from_iter(set)).unwrap_err();
            assert_has!(error, "CONFIG_", name, "not expanded");
            assert!(!error.message().contains(path), "it may be a password: {error}");
        }
        for key in ["home", "wallet.keystore", "wallet.password_file"] {
            assert_has!(load(&format!("{key} = '{path}'"), &[]).unwrap_err(), key, "not expanded");
        }
        let by_flag = Settings::load_from(Some(Path::new(path)), &Environment::default());
        assert_has!(by_flag.unwrap_err(), "--config", "not expanded");
    }
    for plain in ["/srv/a~b/100%/$5/US$", "tokens.json"].map(Path::new) {
        assert_eq!(expand_path(plain).unwrap(), plain);
    }
}

#[test]
fn a_home_never_depends_on_the_folder_that_a_process_starts_in() {
    for home in [".bardo", "./state", "../state"] {
        assert_has!(load("", &[("BARDO_HOME", home)]).unwrap_err(), "BARDO_HOME", "absolute");
    }
    for home in ["state", "~/.bardo"] {
        assert_has!(ToolRegistry::builder().home(home).build().unwrap_err(), "absolute");
    }
    let Settings { home, file, .. } = load("home = 'state'", &[]).unwrap();
    assert_eq!(home.unwrap(), file.unwrap().with_file_name("state"));
}

#[test]
fn a_database_url_is_never_a_file_nor_a_placeholder() {
    for url in
        ["sqlite://~/.bardo/bardo.db", "sqlite:${HOME}/bardo.db", "bardo.db", "${DATABASE_URL}"]
    {
        let built = load("", &[("BARDO_DATABASE_URL", url)]).and_then(ToolRegistry::from_settings);
        assert_has!(built.unwrap_err(), "CONFIG_");
    }
    let mut token = String::new();
    let environment = Environment::from_iter([("BARDO_AUTH_TOKEN", "${TOKEN}")]);
    assert_has!(environment.set("BARDO_AUTH_TOKEN", &mut token).unwrap_err(), "not expanded");
}
