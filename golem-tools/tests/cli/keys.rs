//! `keys`.

use bardo_tools::json;
use bardo_tools_testkit::assert_has;

use crate::owner::Owner;

#[test]
fn a_key_is_created_listed_rotated_and_revoked() {
    let owner = Owner::new();
    assert_has!(owner.text(&["keys", "list"]), "keys create");
    let made = owner.json(&["keys", "create", " Desk ", "--tier", "Feedback"]);
    let secret = made["secret"].as_str().unwrap();
    assert!(secret.starts_with("bardo_feedback_"), "{made}");
    assert_has!(owner.text(&["keys", "create", "audit"]), "bardo_read_", "shown once");

    let rotated = owner.json(&["keys", "rotate", "desk", "--grace", "7d"]);
    assert!(rotated["caller"] == made["caller"] && rotated["secret"] != made["secret"]);
    assert_eq!(rotated["grace_until"], rotated["issued_at"].as_u64().unwrap() + 7 * 86_400);
    assert_eq!(owner.json(&["keys", "list"])[1]["grace_until"], rotated["grace_until"]);
    let listed = owner.text(&["keys", "list"]) + &owner.json(&["keys", "list"]).to_string();
    assert!(listed.contains("desk   feedback") && !listed.contains("bardo_"), "{listed}");
    owner.json(&["keys", "rotate", "desk", "--grace", "0"]);
    assert_eq!(owner.json(&["keys", "list"])[1]["grace_until"], json!(null));

    for (words, cause) in [
        (&["keys", "create", "DESK"][..], "exists"),
        (&["keys", "create", "a b"], "letters, digits"),
        (&["keys", "create", "new", "--tier", "wrte"], "`write`"),
        (&["keys", "rotate", "desk", "--grace", "24"], "such as 0, 30m"),
        (&["keys", "rotate", "desk", "--grace", "91d"], "at most 90 days"),
        (&["keys", "rotate", "dsk"], "Did you mean `desk`?"),
        (&["keys", "revoke", secret], "a long hex string"),
    ] {
        assert_has!(owner.error(words), cause);
    }
    assert_has!(owner.text(&["keys", "revoke", "desk"]), "Revoked `desk`");
    assert_has!(owner.error(&["keys", "revoke", "desk"]), "VALIDATION_UNKNOWN_KEY");

    let log = owner.json(&["audit"]);
    let events: Vec<_> = log["entries"].as_array().unwrap().iter().map(|it| &it["event"]).collect();
    assert_eq!(events, ["key_revoked", "key_rotated", "key_rotated", "key_created", "key_created"]);
    let log = owner.text(&["audit"]);
    assert!(log.contains("desk (feedback)") && !log.contains("bardo_"), "{log}");
}
