"use strict";

class Navigator {
  get hardwareConcurrency() {
    return require("os").availableParallelism();
  }

  get language() {
    return "en-US";
  }

  get languages() {
    return [this.language];
  }

  get platform() {
    return `Linux ${require("os").machine()}`;
  }

  get userAgent() {
    const { versions } = native("process").process;
    return native("engine").hostKind === "node" ? `Node.js/${parseInt(versions.node)}` : `bide/${versions.bide}`;
  }
}

exports.navigator = new Navigator();
