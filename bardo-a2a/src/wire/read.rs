//! Reads the parameters of requests.
//!
//! The dialects' spellings do not collide, so one set of types reads them all. Unknown fields are
//! ignored, as the protocol asks, and an empty string is an absent one, as in protobuf.

use std::borrow::Cow;

use bardo_tools::Untrusted;
use bardo_tools::runtime::validity::Validity;
use bardo_tools::text::{is_name, unknown};
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::value::RawValue;

use super::STATES;
use crate::model::{
    Dialect, File, Filter, Message, Part, Role, RpcError, Submission, Webhook, new_id,
};

const MAX_ID_BYTES: usize = 256;
const MAX_PARTS: usize = 64;
const DEFAULT_PAGE: usize = 50;
const MAX_PAGE: usize = 100;

pub(crate) fn parse<'a, T: Deserialize<'a>>(params: Option<&'a str>) -> Result<T, RpcError> {
    serde_json::from_str(params.unwrap_or("{}")).map_err(|error| {
        // serde quotes a string of the wrong type, which may be a secret in the wrong place.
        let cause = error.to_string();
        let cause = match (cause.split_once('"'), cause.rsplit_once('"')) {
            (Some((before, _)), Some((_, after))) => format!("{}{after}", before.trim_end()),
            _ => cause,
        };
        RpcError::params(format!("In `params`: {}.", Untrusted::sentence(&cause)))
    })
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct SendParams<'a> {
    #[serde(borrow)]
    message: MessageIn<'a>,
    configuration: Option<Configuration>,
    // The oldest dialect has these beside the message.
    id: Option<String>,
    session_id: Option<String>,
    push_notification: Option<Box<WebhookIn>>,
    history_length: Option<usize>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Configuration {
    #[serde(alias = "history_length")]
    history_length: Option<usize>,
    #[serde(alias = "return_immediately")]
    return_immediately: Option<bool>,
    blocking: Option<bool>,
    #[serde(alias = "taskPushNotificationConfig", alias = "task_push_notification_config")]
    push_notification_config: Option<Box<WebhookIn>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct MessageIn<'a> {
    #[serde(alias = "message_id")]
    message_id: Option<String>,
    #[serde(alias = "task_id")]
    task_id: Option<String>,
    #[serde(alias = "context_id")]
    context_id: Option<String>,
    #[serde(borrow)]
    role: Cow<'a, str>,
    parts: Vec<PartIn>,
    #[serde(borrow)]
    metadata: Option<&'a RawValue>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct PartIn {
    text: Option<String>,
    data: Option<Box<RawValue>>,
    file: Option<Box<FileIn>>,
    raw: Option<String>,
    url: Option<String>,
    filename: Option<String>,
    media_type: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct FileIn {
    name: Option<String>,
    mime_type: Option<String>,
    bytes: Option<String>,
    uri: Option<String>,
}

impl SendParams<'_> {
    /// The message's metadata, which [`read`](Self::read) leaves out.
    pub(crate) fn metadata(&self) -> Option<&RawValue> {
        self.message.metadata
    }

    /// Also returns how much history the reply should have: none, unless the caller asks.
    pub(crate) fn read(self, dialect: Dialect) -> Result<(Submission, usize), RpcError> {
        let Self { message, configuration, .. } = self;
        let configuration = configuration.unwrap_or_default();
        if ![Dialect::V1, Dialect::V0_3].iter().any(|d| is_name(&message.role, d.role(Role::User)))
        {
            return Err(RpcError::params(format!(
                "`role` must be `{}`.",
                dialect.role(Role::User)
            )));
        }
        if !(1..=MAX_PARTS).contains(&message.parts.len()) {
            return Err(RpcError::params(format!("A message needs 1 to {MAX_PARTS} parts.")));
        }
        let (id, task_id, context_id) = if dialect == Dialect::V0_1 {
            let id = required("id", self.id)?;
            (id.clone(), Some(id), optional("sessionId", self.session_id)?)
        } else {
            let id = required("messageId", message.message_id)?;
            (id, optional("taskId", message.task_id)?, optional("contextId", message.context_id)?)
        };
        let mut parts = Vec::with_capacity(message.parts.len());
        for part in message.parts {
            parts.push(part.read()?);
        }
        let webhook = configuration.push_notification_config.or(self.push_notification);
        let submission = Submission {
            dialect,
            message: Message { id, role: Role::User, parts, metadata: None },
            task_id,
            context_id,
            webhook: webhook.map(|webhook| webhook.read(dialect)).transpose()?,
            blocking: configuration.return_immediately != Some(true)
                && configuration.blocking != Some(false),
            updates: None,
        };
        Ok((submission, configuration.history_length.or(self.history_length).unwrap_or(0)))
    }
}

impl PartIn {
    fn read(self) -> Result<Part, RpcError> {
        let Self { text, data, file, raw, url, filename, media_type } = self;
        let file = match file.map(|file| *file) {
            Some(FileIn { name, mime_type, bytes, uri }) => {
                File { name, media_type: mime_type, bytes, url: uri }
            }
            None => File { name: filename, media_type, bytes: raw, url },
        };
        match (text, data, file.bytes.is_some() || file.url.is_some()) {
            (Some(text), None, false) => Ok(Part::Text(text)),
            (None, Some(data), false) => Ok(Part::Data(data)),
            (None, None, true) => Ok(Part::File(Box::new(file))),
            _ => Err(RpcError::params("A part needs exactly one of `text`, `data` and a file.")),
        }
    }
}

/// For the methods on one task.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct TaskParams {
    pub(crate) id: String,
    #[serde(alias = "history_length")]
    pub(crate) history_length: Option<usize>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct ListParams {
    #[serde(alias = "context_id")]
    context_id: Option<String>,
    status: Option<String>,
    #[serde(alias = "page_size")]
    page_size: Option<usize>,
    #[serde(alias = "page_token")]
    page_token: Option<String>,
    #[serde(alias = "status_timestamp_after")]
    status_timestamp_after: Option<String>,
    #[serde(alias = "history_length")]
    pub(crate) history_length: Option<usize>,
    #[serde(alias = "include_artifacts")]
    pub(crate) include_artifacts: Option<bool>,
}

impl ListParams {
    /// None if no task can match.
    pub(crate) fn filter(&self) -> Result<Option<Filter>, RpcError> {
        /// States of the protocol that no task here is ever in.
        const UNUSED: [&str; 2] = ["TASK_STATE_SUBMITTED", "TASK_STATE_AUTH_REQUIRED"];
        let status = given(&self.status).filter(|name| !is_name(name, "TASK_STATE_UNSPECIFIED"));
        let known = STATES.iter().map(|row| row.1).chain(UNUSED);
        if let Some(name) = status.filter(|name| !known.clone().any(|known| is_name(name, known))) {
            return Err(RpcError::params(unknown("state", name, known)));
        }
        let row = STATES.iter().find(|row| status.is_some_and(|name| is_name(name, row.1)));
        let page_size = self.page_size.unwrap_or(DEFAULT_PAGE);
        if !(1..=MAX_PAGE).contains(&page_size) {
            return Err(RpcError::params(format!("`pageSize` must be 1 to {MAX_PAGE}.")));
        }
        let since = given(&self.status_timestamp_after).map(str::parse::<Timestamp>).transpose();
        let since = since.map_err(|_| {
            RpcError::params("`statusTimestampAfter` must be a time such as 2026-01-31T12:00:00Z.")
        })?;
        let filter = Filter {
            context_id: optional("contextId", self.context_id.clone())?,
            state: row.map(|row| row.0),
            since: since.map_or(0, Timestamp::as_microsecond),
            after: given(&self.page_token).map(str::parse).transpose()?,
            page_size,
        };
        Ok((row.is_some() == status.is_some()).then_some(filter))
    }
}

/// For the methods on webhooks. A2A 1.0 has the webhook's fields beside `taskId`.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct WebhookParams {
    #[serde(alias = "task_id")]
    task_id: Option<String>,
    push_notification_config_id: Option<String>,
    push_notification_config: Option<WebhookIn>,
    #[serde(flatten)]
    beside: WebhookIn,
}

#[derive(Deserialize)]
struct WebhookIn {
    id: Option<String>,
    url: Option<String>,
    token: Option<String>,
    authentication: Option<Authentication>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Authentication {
    scheme: Option<String>,
    schemes: Vec<String>,
    credentials: Option<String>,
}

impl WebhookParams {
    /// The id of the task, and that of one of its webhooks if it is named.
    pub(crate) fn ids(self, dialect: Dialect) -> Result<(String, Option<String>), RpcError> {
        match dialect {
            Dialect::V1 => Ok((required("taskId", self.task_id)?, optional("id", self.beside.id)?)),
            _ => Ok((
                required("id", self.beside.id)?,
                optional("pushNotificationConfigId", self.push_notification_config_id)?,
            )),
        }
    }

    /// The id of the task, and the webhook to add to it.
    pub(crate) fn webhook(self, dialect: Dialect) -> Result<(String, Webhook), RpcError> {
        match (dialect, self.push_notification_config) {
            (Dialect::V1, _) => Ok((required("taskId", self.task_id)?, self.beside.read(dialect)?)),
            (_, None) => Err(RpcError::params("`pushNotificationConfig` is missing.")),
            (_, Some(webhook)) => {
                Ok((required("taskId", self.task_id.or(self.beside.id))?, webhook.read(dialect)?))
            }
        }
    }
}

impl WebhookIn {
    fn read(self, dialect: Dialect) -> Result<Webhook, RpcError> {
        let Authentication { scheme, schemes, credentials } =
            self.authentication.unwrap_or_default();
        // The older dialects expect a webhook with no id to replace the last such.
        let made_id =
            || if dialect == Dialect::V1 { new_id().to_string() } else { "default".into() };
        Ok(Webhook {
            id: optional("id", self.id)?.unwrap_or_else(made_id),
            url: self.url.ok_or_else(|| RpcError::params("The webhook's `url` is missing."))?,
            token: self.token.filter(|token| !token.is_empty()),
            scheme: scheme.or(schemes.into_iter().next()),
            credentials: credentials.filter(|credentials| !credentials.is_empty()),
            dialect,
            validity: Validity::default(),
        })
    }
}

fn given(field: &Option<String>) -> Option<&str> {
    field.as_deref().filter(|text| !text.is_empty())
}

fn optional(name: &str, id: Option<String>) -> Result<Option<String>, RpcError> {
    match id {
        Some(id) if id.len() > MAX_ID_BYTES || id.contains(char::is_control) => Err(
            RpcError::params(format!("`{name}` must be one line of at most {MAX_ID_BYTES} bytes.")),
        ),
        id => Ok(id.filter(|id| !id.is_empty())),
    }
}

fn required(name: &str, id: Option<String>) -> Result<String, RpcError> {
    optional(name, id)?.ok_or_else(|| RpcError::params(format!("`{name}` is missing.")))
}
