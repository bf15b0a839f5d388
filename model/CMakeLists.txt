tracefold_room(model
  SOURCES call_tree.cpp definitions.cpp operations.cpp profile.cpp rank_list.cpp team.cpp text.cpp traffic.cpp
    unifier.cpp)
