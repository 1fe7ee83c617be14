//! The `resolve` command. It shows values that Jarvis works out from several environment variables
//! and config keys, such as the model, its provider and the proxy.

use std::io::Write;

use clap::{Subcommand, ValueHint};
use jarvis_engines::headers::{self, Request};
use jarvis_engines::{identity, model, provider, proxy, service, system};
use jarvis_registry::user_text::{printable, quoted};
use jarvis_registry::{Diagnostic, Location, Problem, Severity, Snapshot};
use serde::Serialize;
use serde_json::{Value as Json, json};

use crate::commands::{Context, Failure, Outcome, examples};
use crate::console::{DIM, PLAIN};
use crate::table::Table;

pub(super) const SERVICES: [&str; 4] = ["search", "fetch", "moonshot_search", "brave"];

// The printed table shows these fields first, in this order, even when they have no value.
const MODEL_FIELDS: &[&str] = &[
    "model",
    "alias",
    "source",
    "provider",
    "provider.name",
    "provider.type",
    "provider.baseUrl",
    "provider.apiKey",
];
const PROVIDER_FIELDS: &[&str] = &["name", "type", "baseUrl", "apiKey"];
const SERVICE_FIELDS: &[&str] = &["name", "enabled", "baseUrl", "apiKey"];
const SYSTEM_FIELDS: &[&str] = &["editor", "tools.fd", "tools.git", "tools.rg", "term"];

#[derive(Debug, Subcommand)]
#[command(defer = true)]
pub(super) enum Command {
    /// Show the model for a run: -m, else JARVIS_MODEL_NAME, else default_model
    #[command(after_help = examples!("resolve model"))]
    Model {
        /// An alias under [models]
        #[arg(short, long = "model", value_name = "ALIAS", value_hint = ValueHint::Other)]
        model: Option<String>,
    },
    /// Show a provider's URL, and where its key comes from
    #[command(after_help = examples!("resolve provider my-provider"))]
    Provider {
        /// Its table under [providers]
        #[arg(value_hint = ValueHint::Other)]
        name: String,
    },
    /// Show a web service's URL, and where its key comes from
    #[command(after_help = examples!("resolve service search"))]
    Service {
        /// search (the active one), fetch, moonshot_search or brave
        #[arg(value_name = "NAME")]
        service: String,
    },
    /// Show the headers that a request to a model gets
    #[command(after_help = examples!("resolve headers"))]
    Headers {
        /// For this provider, not the chosen model's
        #[arg(long, value_name = "NAME", value_hint = ValueHint::Other)]
        provider: Option<String>,
        /// For the /models listing, not a chat request
        #[arg(long)]
        models: bool,
    },
    /// Print the proxy for a URL, or `direct`
    #[command(after_help = examples!("resolve proxy https://api.example.com"))]
    Proxy {
        /// The URL to reach
        #[arg(value_hint = ValueHint::Url)]
        url: String,
    },
    /// Show the editor, terminal and tools of this machine
    #[command(after_help = examples!("resolve system"))]
    System,
}

impl Command {
    pub fn run(self, context: &mut Context) -> Outcome {
        match self {
            Self::Model { model } => {
                let model = match model::choose(&*context.snapshot()?, model.as_deref()) {
                    Err(error) if is_no_model_chosen(&error) => {
                        context.report_warnings();
                        context.console.errors.report(&error);
                        return Err(Failure::NegativeAnswer);
                    }
                    chosen => chosen?,
                };
                print(context, &model, MODEL_FIELDS, &model.diagnostics)?;
                // The model's diagnostics have given the cause.
                if model.provider.is_some() { Ok(()) } else { Err(Failure::NegativeAnswer) }
            }
            Self::Provider { name } => {
                let provider = provider::named(&*context.snapshot()?, &name)?;
                print(context, &provider, PROVIDER_FIELDS, &provider.diagnostics)
            }
            Self::Service { service: name } => {
                let service = find_service(&*context.snapshot()?, &name)?;
                let mut findings = service.diagnostics.iter();
                if let Some(error) = findings.find(|finding| finding.severity() == Severity::Error)
                {
                    return Err(error.clone().into());
                }
                print(context, &service, SERVICE_FIELDS, &service.diagnostics)
            }
            Self::Headers { provider, models } => {
                let request = if models { Request::Models } else { Request::Chat };
                let headers = find_headers(&*context.snapshot()?, provider.as_deref(), request)?;
                print(context, &headers, &[], &headers.diagnostics)
            }
            Self::Proxy { url } => print_proxy(context, &url),
            Self::System => {
                let snapshot = context.snapshot()?;
                print(context, &system::detect(&snapshot), SYSTEM_FIELDS, &[])
            }
        }
    }
}

/// Whether `error` only says that nobody has chosen a model, and blames no file or variable.
fn is_no_model_chosen(error: &Diagnostic) -> bool {
    error.problem() == Problem::Missing && error.location().is_none()
}

fn find_service(snapshot: &Snapshot, name: &str) -> Result<service::Service, Diagnostic> {
    match name.to_ascii_lowercase().replace('-', "_").as_str() {
        "search" | "web_search" => Ok(service::search(snapshot)),
        "moonshot_search" => Ok(service::moonshot_search(snapshot)),
        "fetch" | "web_fetch" | "moonshot_fetch" => Ok(service::fetch(snapshot)),
        "brave" => Ok(service::brave(snapshot)),
        _ => Err(Diagnostic::error(
            Problem::UnknownName,
            format!("no service is called {}", quoted(name)),
        )
        .with_fix(format!("the services are {}", SERVICES.join(", ")))),
    }
}

fn find_headers(
    snapshot: &Snapshot,
    provider: Option<&str>,
    request: Request,
) -> Result<headers::Headers, Diagnostic> {
    let provider = match provider {
        Some(name) => Some(provider::named(snapshot, name)?),
        None => match model::choose(snapshot, None) {
            Err(error) if !is_no_model_chosen(&error) => return Err(error),
            chosen => chosen.ok().and_then(|model| model.provider),
        },
    };
    // A real request also has Jarvis's version and the `X-Msh-*` headers, but only the running
    // Jarvis agent knows their values.
    let product = snapshot
        .get(&identity::SLUG)
        .unwrap_or_else(|| snapshot.catalog().host().name().to_owned());
    Ok(headers::for_request(snapshot, provider.as_ref(), request, &[("User-Agent", &product)]))
}

fn print_proxy(context: &mut Context, url: &str) -> Outcome {
    let environment = context.registry.environment();
    let connection = proxy::for_url(environment, url)?;
    if context.json {
        let mut json = json!(connection);
        for (child_process_kind, variables) in [
            ("node", proxy::node_variables(environment)),
            ("other", proxy::other_variables(environment)),
        ] {
            json[child_process_kind] =
                variables.into_iter().map(|(name, value)| (name, json!(value))).collect();
        }
        return Ok(context.console.json(&json)?);
    }
    let answer = connection.proxy.map_or("direct".to_owned(), |proxy| proxy.to_string());
    writeln!(context.console, "{answer}")?;
    context.console.flush()?;
    // The reason goes to stderr, so that a script that reads stdout gets only the answer.
    let mut reason = Diagnostic::note(Problem::Overridden, connection.reason);
    if let Some(variable) = connection.variable {
        reason = reason.at(Location::variable(variable));
    }
    context.console.errors.report(&reason);
    Ok(())
}

/// Prints `value` as JSON or as a table. The table is built from the JSON, so the two formats
/// always agree. The table shows `main_fields` first, in that order, and then every other field
/// that has a value.
fn print(
    context: &mut Context,
    value: &impl Serialize,
    main_fields: &[&str],
    diagnostics: &[Diagnostic],
) -> Outcome {
    context.report_warnings();
    context.console.errors.report_warnings(diagnostics);
    if context.json {
        return Ok(context.console.json(value)?);
    }
    let mut rows = Vec::new();
    add_rows(&mut rows, "", &json!(value));
    let main_position = |path: &str| main_fields.iter().position(|field| *field == path);
    rows.retain(|(path, text)| !text.is_empty() || main_position(path).is_some());
    rows.sort_by_key(|(path, _)| main_position(path).unwrap_or(main_fields.len()));

    let mut table = Table::new(["FIELD", "VALUE"]);
    for (path, text) in rows {
        let value = if text.is_empty() { ("-".to_owned(), DIM) } else { (printable(&text), PLAIN) };
        table.row([(printable(&path), PLAIN), value]);
    }
    Ok(table.write(&mut context.console)?)
}

/// Flattens `json` into rows. Each row has the dotted path of one value, and that value as text.
fn add_rows(rows: &mut Vec<(String, String)>, path: &str, json: &Json) {
    let child_path =
        |name: &str| if path.is_empty() { name.to_owned() } else { format!("{path}.{name}") };
    let text = match json {
        // An object with `value` and `source` fields takes one row: "value (source)".
        Json::Object(fields) if fields.contains_key("value") && fields.contains_key("source") => {
            format!("{} ({})", scalar_text(&json["value"]), scalar_text(&json["source"]))
        }
        Json::Object(fields) if !fields.is_empty() => {
            for (name, value) in fields {
                add_rows(rows, &child_path(name), value);
            }
            return;
        }
        // In a list of objects, such as headers, each object's `name` becomes part of the path.
        Json::Array(items) if items.iter().any(Json::is_object) => {
            for item in items {
                add_rows(rows, &child_path(&scalar_text(&item["name"])), item);
            }
            return;
        }
        Json::Array(items) => items.iter().map(scalar_text).collect::<Vec<_>>().join(", "),
        other => scalar_text(other),
    };
    rows.push((path.to_owned(), text));
}

/// Returns a string, a boolean or a number as text, and anything else as empty text.
fn scalar_text(json: &Json) -> String {
    match json {
        Json::String(text) => text.clone(),
        Json::Bool(_) | Json::Number(_) => json.to_string(),
        _ => String::new(),
    }
}
