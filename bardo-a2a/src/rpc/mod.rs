//! The JSON-RPC endpoint.

mod envelope;
mod error;
mod methods;
mod paid;
mod stream;

use std::sync::Arc;

use axum::http::header::CONTENT_TYPE;
use axum::http::request::Parts;
use axum::http::{Extensions, HeaderMap, HeaderName};
use axum::response::Response;
use bardo_tools::Caller;
use bardo_tools::text::{is_name, unknown};
use jsonrpsee::{ConnectionId, MethodCallback, Methods};
use jsonrpsee_types::{Id, Params};
use serde_json::value::RawValue;

use self::envelope::Request;
pub(crate) use self::error::{Kind, RpcError};
use self::paid::Sending;
use crate::auth::Verifier;
use crate::card::{Cards, SCHEMAS_EXTENSION};
use crate::http;
use crate::pay::{Payments, extension};
use crate::task::Tasks;
use crate::wire::Dialect;

static EXTENSION_HEADERS: [HeaderName; 2] =
    [HeaderName::from_static("a2a-extensions"), HeaderName::from_static("x-a2a-extensions")];

/// Answers the methods of all three dialects. A method's name says which it belongs to.
pub(crate) struct Endpoint {
    tasks: Arc<Tasks>,
    unary: Methods,
    payments: Option<Arc<Payments>>,
    verifier: Verifier,
}

impl Endpoint {
    pub(crate) fn new(
        tasks: Arc<Tasks>,
        cards: Arc<Cards>,
        payments: Option<Arc<Payments>>,
        verifier: Verifier,
    ) -> Self {
        Self { unary: methods::module(Arc::clone(&tasks), cards).into(), tasks, payments, verifier }
    }

    pub(crate) async fn answer(&self, caller: Caller, head: &Parts, body: &[u8]) -> Response {
        let request = Request::parse(body);
        let id = request.as_ref().ok().and_then(|request| request.id).unwrap_or(RawValue::NULL);
        let fail = |error, dialect| http::json(envelope::failure(id, error, dialect));
        let mut response = match check_media_type(&head.headers).and(request) {
            Ok(request) => self.dispatch(caller, head, &request).await.unwrap_or_else(|error| {
                // Only the older dialects have a slash in their methods.
                let older = request.method().is_ok_and(|method| method.contains('/'));
                fail(error, if older { Dialect::V0_3 } else { Dialect::V1 })
            }),
            Err(error) => fail(error, Dialect::V1),
        };
        self.confirm_extensions(&head.headers, response.headers_mut());
        response
    }

    async fn dispatch(
        &self,
        caller: Caller,
        head: &Parts,
        request: &Request<'_>,
    ) -> Result<Response, RpcError> {
        Dialect::requested(head)?;
        let (method, params) = (&*request.method()?, request.params()?);
        tracing::debug!(caller = caller.id(), method, "request");
        // A2A has no notifications, and the specification's example has no id but expects an answer.
        let id = request.id.unwrap_or(RawValue::NULL);

        if let Some(payments) = self.payments.as_deref().filter(|_| caller.is_outsider()) {
            let sending = Sending { headers: &head.headers, id, method, params };
            if let Some(response) = Box::pin(self.answer_payer(payments, &caller, sending)).await? {
                return Ok(response);
            }
        }
        if let Some(MethodCallback::Async(call)) = self.unary.method(method) {
            let mut extensions = Extensions::new();
            extensions.insert(caller);
            let (known_id, params) = (parse_id(id), Params::new(params).into_owned());
            let stand_in = known_id.clone().unwrap_or(Id::Null);
            let reply = call(stand_in, params, ConnectionId(0), usize::MAX, extensions).await;
            let reply = String::from(Box::<str>::from(reply.into_json()));
            return Ok(http::json(match known_id {
                Some(_) => reply,
                None => reply.replacen(r#""id":null"#, &format!(r#""id":{id}"#), 1),
            }));
        }
        let Some(&(_, opening)) = stream::METHODS.iter().find(|(name, _)| *name == method) else {
            let names = self.unary.method_names().chain(stream::METHODS.map(|(name, _)| name));
            return Err(Kind::NoMethod.error(unknown("method", method, names)));
        };
        let events = Box::pin(opening.open(&self.tasks, &caller, id, params)).await?;
        Ok(self.respond_with(events, &caller, id))
    }

    /// Tells a client which of the extensions that it asked for it has.
    fn confirm_extensions(&self, request: &HeaderMap, response: &mut HeaderMap) {
        for name in EXTENSION_HEADERS.iter().filter(|name| request.contains_key(*name)) {
            let of_payments = self.payments.iter().flat_map(|_| extension::URIS);
            let offered = [SCHEMAS_EXTENSION].into_iter().chain(of_payments);
            let active: Vec<_> = offered.filter(|uri| activates(request, uri)).collect();
            if !active.is_empty() {
                response.insert(name, active.join(", ").parse().expect("a URI is ASCII"));
            }
        }
    }
}

/// jsonrpsee has no form for a negative or fractional id.
fn parse_id(id: &RawValue) -> Option<Id<'static>> {
    match id.get().parse() {
        Ok(number) => Some(Id::Number(number)),
        Err(_) => serde_json::from_str::<String>(id.get()).ok().map(|id| Id::Str(id.into())),
    }
}

/// `curl -d` calls everything a form, so that passes too.
fn check_media_type(headers: &HeaderMap) -> Result<(), RpcError> {
    const ACCEPTED: [&str; 3] =
        ["application/json", "application/a2a+json", "application/x-www-form-urlencoded"];
    let Some(value) = headers.get(CONTENT_TYPE) else { return Ok(()) };
    let media_type = value.to_str().unwrap_or_default().split(';').next().unwrap_or_default();
    if ACCEPTED.iter().any(|accepted| is_name(media_type, accepted)) {
        return Ok(());
    }
    Err(Kind::ContentType.error("Send the header `Content-Type: application/json`."))
}

fn activates(request: &HeaderMap, extension: &str) -> bool {
    let lists = EXTENSION_HEADERS.iter().flat_map(|name| request.get_all(name));
    let mut uris = lists.filter_map(|list| list.to_str().ok()).flat_map(|list| list.split(','));
    uris.any(|uri| uri.trim() == extension)
}

#[cfg(test)]
mod tests;
