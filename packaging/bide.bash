# Bash completion for bide. The options come from its own --help.
_bide() {
  local word=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]} choices
  # Bash splits --name=value into three words.
  [ "$word" = = ] && word=
  [ "$previous" = = ] && previous=${COMP_WORDS[COMP_CWORD - 2]}
  case $previous in
  --loop) choices="node node10 browser" ;;
  --dump) choices="ast scopes bytecode ir code" ;;
  --log) choices="ic jit deopt gc perf" ;;
  --to) choices="generators state-machine" ;;
  *)
    [[ $word == -* ]] || return
    [[ ${COMP_WORDS[1]} =~ ^(lower|explain)$ ]] && choices=${COMP_WORDS[1]}
    choices=$({ "$1" $choices --help && "$1" --help-engine; } | grep -oE -- '--[a-z0-9-]+=?')
    ;;
  esac
  mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
  [[ ${COMPREPLY[0]-} == *= ]] && compopt -o nospace
}
complete -o default -F _bide bide
