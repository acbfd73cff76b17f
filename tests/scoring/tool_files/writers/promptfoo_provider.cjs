// Answers "Say N." wrongly for 0 and 1, and fails on the prompt that its config names.
module.exports = class {
  constructor(options) { this.fails = options.config?.fails; }
  id() { return "rule"; }
  async callApi(prompt) {
    if (this.fails && prompt.includes(this.fails)) return { error: "The model is down." };
    if (prompt.includes("Be polite.")) return { output: '{"pass": true, "reason": "By rule."}' };
    const number = prompt.match(/\d/)[0];
    return { output: number > 1 ? number : "no" };
  }
};
