"use strict";

const status = require("modules/stream/status");

exports.pipeline = (...stages) =>
  new Promise((resolve, reject) => {
    const last = stages.at(-1);
    const hasOptions =
      typeof last === "object" &&
      last !== null &&
      !status.isNodeStream(last) &&
      !status.isIterable(last) &&
      !status.isWebStream(last);
    const options = hasOptions ? stages.pop() : undefined;
    require("modules/stream/pipeline").runPipeline(
      stages,
      (error, value) => (error ? reject(error) : resolve(value)),
      options,
    );
  });

exports.finished = function finished(stream, options) {
  if (options?.cleanup) require("host/errors").validateBoolean(options.cleanup, "cleanup");
  return new Promise((resolve, reject) => {
    const stop = require("modules/stream/finished").finished(stream, options, (error) => {
      if (options?.cleanup) stop();
      if (error) reject(error);
      else resolve();
    });
  });
};
