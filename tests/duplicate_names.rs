//! Two tools of one name link without error, so a registry must refuse them.

use bardo_tools::prelude::*;
use bardo_tools::{ProfileRegistry, ToolRegistry};
use bardo_tools_testkit::assert_has;

/// Takes the name of a built-in tool.
#[tool(category = Testnet, write = false)]
async fn data_get_balance(_ctx: &ToolContext) -> Result<u32> {
    Ok(0)
}

#[test]
fn start_up_fails_and_names_both_modules() {
    let error = ToolRegistry::builder().profile("minimal").build().unwrap_err();
    assert_has!(error, "CONFIG_DUPLICATE_TOOL", "`data_get_balance`");
    assert_has!(error, "`bardo_tools_account::tokens`", "`duplicate_names`");
    assert_eq!(ProfileRegistry.load_profile("minimal").unwrap_err(), error);
}
