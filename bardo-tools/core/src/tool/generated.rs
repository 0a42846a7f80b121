//! The parts that `#[tool]` assembles a definition from. Not public API.
#![expect(missing_docs, missing_debug_implementations)]

use std::sync::OnceLock;

use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::Serialize;
use serde_json::Value;

use crate::{
    Outcome, Output, PriceClass, Result, Running, Subscribed, Subscription, ToolContext, Update,
};

pub struct Generated {
    pub price: Option<PriceClass>,
    pub example: fn() -> Value,
    pub output_schema: OutputSchema,
    pub schemas: &'static SchemaCache,
    pub handler: for<'a> fn(&'a ToolContext, Value) -> Result<Running<'a>>,
}

#[derive(Clone, Copy)]
pub struct OutputSchema {
    pub(super) result: fn(SchemaGenerator) -> Schema,
    pub(super) update: Option<fn(SchemaGenerator) -> Schema>,
}

impl OutputSchema {
    const fn of<T: JsonSchema>() -> Self {
        Self { result: SchemaGenerator::into_root_schema_for::<T>, update: None }
    }
}

/// Schemas are built on first use, so a program that only calls tools never pays for them.
#[derive(Default)]
pub struct SchemaCache {
    pub(super) input: OnceLock<Value>,
    pub(super) output: OnceLock<Value>,
    pub(super) update: OnceLock<Value>,
}

impl SchemaCache {
    pub const fn new() -> Self {
        Self { input: OnceLock::new(), output: OnceLock::new(), update: OnceLock::new() }
    }
}

#[diagnostic::on_unimplemented(
    message = "a tool must return a `Result` with Bardo's `Error`, not `{Self}`",
    label = "expected the prelude's `Result<T>`"
)]
pub trait ToolResult {
    type Ok;

    fn into_result(self) -> Result<Self::Ok>;
}

#[diagnostic::do_not_recommend]
impl<T> ToolResult for Result<T> {
    type Ok = T;

    fn into_result(self) -> Self {
        self
    }
}

#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be the result of a tool that sends nothing",
    label = "`{Self}` has no JSON schema, or cannot be written as JSON",
    note = "put `#[output]` on your own type; for chain values use `Addr`, `Token` or `Amount`",
    note = "to return a `Plan`, say `write = true`"
)]
pub trait ResultValue: Sized {
    const SCHEMA: OutputSchema;

    fn into_outcome(self) -> Outcome;
}

#[diagnostic::do_not_recommend]
impl<T: Serialize + JsonSchema + Send + Sync + 'static> ResultValue for T {
    const SCHEMA: OutputSchema = OutputSchema::of::<T>();

    fn into_outcome(self) -> Outcome {
        Outcome::Value(Output::new(self))
    }
}

#[diagnostic::do_not_recommend]
impl<E: Serialize + JsonSchema + Send + Sync + 'static> ResultValue for Subscription<E> {
    const SCHEMA: OutputSchema = OutputSchema {
        update: Some(SchemaGenerator::into_root_schema_for::<Update<E>>),
        ..OutputSchema::of::<Subscribed>()
    };

    fn into_outcome(self) -> Outcome {
        Outcome::Subscription(Box::new(self.into_json()))
    }
}

#[diagnostic::on_unimplemented(
    message = "a tool with `write = true` must return `Result<Plan>`",
    label = "expected `Result<Plan>`",
    note = "a write describes its transactions and effects; the pipeline checks and sends them"
)]
pub trait PlanResult: Sized {
    const RETURNS: Returns<Self>;
}

#[diagnostic::do_not_recommend]
impl<P: Into<crate::plan::Intent>> PlanResult for Result<P> {
    const RETURNS: Returns<Self> = Returns {
        schema: OutputSchema::of::<crate::plan::ActionResult>(),
        outcome: |result| result.map(|plan| Outcome::Plan(Box::new(plan.into()))),
    };
}

pub struct Returns<R> {
    pub schema: OutputSchema,
    outcome: fn(R) -> Result<Outcome>,
}

pub const fn returns_value<R: ToolResult<Ok = T>, T: ResultValue>() -> Returns<R> {
    Returns { schema: T::SCHEMA, outcome: |result| result.into_result().map(T::into_outcome) }
}

pub const fn returns_plan<R: PlanResult>() -> Returns<R> {
    R::RETURNS
}

impl<R: 'static> Returns<R> {
    #[inline]
    pub fn run<'a>(self, tool: impl Future<Output = R> + Send + 'a) -> Running<'a> {
        Box::pin(async move { (self.outcome)(tool.await) })
    }
}
