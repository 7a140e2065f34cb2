//===- Inspection.h - What `graft inspect` prints -------------------------===//

#ifndef GRAFT_TOOLS_GRAFT_INSPECTION_H
#define GRAFT_TOOLS_GRAFT_INSPECTION_H

#include "graft/Graphs/Graph.h"

namespace graft {

void printInspection(const Inspection &found, raw_ostream &os);
void printInspectionAsJson(const Inspection &found, raw_ostream &os);

} // namespace graft

#endif // GRAFT_TOOLS_GRAFT_INSPECTION_H
