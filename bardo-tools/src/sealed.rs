//! What must not compile. Each case follows a twin that does, and differs from it in one place, so
//! that it cannot fail for another reason.
//!
//! A capability cannot be forged,
//!
//! ```
//! # use bardo_tools::{prelude::*, runtime::*, *};
//! fn make(given: Capability) -> Capability { given }
//! ```
//! ```compile_fail,E0451
//! # use bardo_tools::{prelude::*, runtime::*, *};
//! fn make(given: Capability) -> Capability { Capability { chain_id: 1 } }
//! ```
//!
//! made from nothing,
//!
//! ```
//! # use bardo_tools::{prelude::*, runtime::*, *};
//! fn make() -> Option<SafetyConfig> { Some(Default::default()) }
//! ```
//! ```compile_fail,E0277
//! # use bardo_tools::{prelude::*, runtime::*, *};
//! fn make() -> Option<Capability> { Some(Default::default()) }
//! ```
//!
//! read from outside,
//!
//! ```
//! # use bardo_tools::{prelude::*, runtime::*, *};
//! fn read(stored: Value) -> Result<Halt> { decode(stored) }
//! ```
//! ```compile_fail,E0277
//! # use bardo_tools::{prelude::*, runtime::*, *};
//! fn read(stored: Value) -> Result<Capability> { decode(stored) }
//! ```
//!
//! or cloned.
//!
//! ```
//! # use bardo_tools::{prelude::*, runtime::*, *};
//! fn copy(given: &Halt) -> impl Sized { Clone::clone(given) }
//! ```
//! ```compile_fail,E0277
//! # use bardo_tools::{prelude::*, runtime::*, *};
//! fn copy(given: &Capability) -> impl Sized { Clone::clone(given) }
//! ```
//!
//! A context has no signer.
//!
//! ```
//! # use bardo_tools::{prelude::*, runtime::*, *};
//! fn tool(ctx: &ToolContext) { let _ = ctx.wallet(); }
//! ```
//! ```compile_fail,E0599
//! # use bardo_tools::{prelude::*, runtime::*, *};
//! fn tool(ctx: &ToolContext) { let _ = ctx.signer(); }
//! ```
//!
//! It holds the pipeline under a type that no other crate can name.
//!
//! ```
//! # use bardo_tools::{prelude::*, runtime::*, *};
//! fn tool(ctx: &ToolContext) { let _ = ctx.service::<Chains>(); }
//! ```
//! ```compile_fail,E0603
//! # use bardo_tools::{prelude::*, runtime::*, *};
//! fn tool(ctx: &ToolContext) { let _ = ctx.service::<bardo_tools_pipeline::tools::Writes>(); }
//! ```
//!
//! Neither a view nor a chain gives up its node.
//!
//! ```
//! # use bardo_tools::{prelude::*, runtime::*, *};
//! fn tool(view: &View) { let _ = view.spec(); }
//! ```
//! ```compile_fail,E0624
//! # use bardo_tools::{prelude::*, runtime::*, *};
//! fn tool(view: &View) { let _ = view.node(); }
//! ```
//!
//! ```
//! # use bardo_tools::{prelude::*, runtime::*, *};
//! fn tool(chain: &Chain) { let _ = &chain.spec(); }
//! ```
//! ```compile_fail,E0616
//! # use bardo_tools::{prelude::*, runtime::*, *};
//! fn tool(chain: &Chain) { let _ = &chain.link.node; }
//! ```
