//! A tool that panics or hangs fails its own call, and nothing else.

use bardo_tools::json;
use bardo_tools::prelude::*;
use bardo_tools_testkit::assert_has;

use crate::support::Golem;

#[input]
enum Conduct {
    Answer,
    Panic,
    PanicLater,
    Hang,
}

/// Misbehaves on request.
#[tool(category = Testnet, write = false)]
async fn fixture_misbehave(
    _ctx: &ToolContext,
    /// What to do.
    how: Conduct,
) -> Result<u32> {
    match how {
        Conduct::Answer => Ok(42),
        Conduct::Panic => panic!("private detail"),
        Conduct::PanicLater => {
            tokio::task::yield_now().await;
            panic!("private detail")
        }
        Conduct::Hang => std::future::pending().await,
    }
}

#[tokio::test]
async fn a_panic_or_a_timeout_is_that_call_s_error_only() {
    let golem =
        Golem::from_toml("tools = { profile = 'development', timeout_seconds = 1 }").unwrap();
    let call = |how| golem.call("fixture_misbehave", json!({ "how": how }));

    let (hung, early, late, answer) =
        tokio::join!(call("hang"), call("panic"), call("panic_later"), call("answer"));
    let hung = hung.unwrap_err();
    assert!(hung.code() == "EXECUTION_TIMEOUT" && hung.retryable(), "{hung}");
    for panicked in [early.unwrap_err(), late.unwrap_err()] {
        assert_eq!(panicked.code(), "EXECUTION_PANICKED");
        assert!(!panicked.to_string().contains("private detail"));
    }
    assert_eq!((answer.unwrap(), call("answer").await.unwrap()), (json!(42), json!(42)));
    assert_has!(
        golem.metrics().render(),
        r#"bardo_tool_calls_total{tool="fixture_misbehave",outcome="error"} 3"#,
        r#"bardo_tool_calls_total{tool="fixture_misbehave",outcome="ok"} 2"#,
    );
}
