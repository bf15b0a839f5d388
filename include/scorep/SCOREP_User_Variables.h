/* Programs that call SCOREP_User_RegionBegin themselves pass the addresses of these. Tracefold reads neither.
 */
#ifndef SCOREP_USER_VARIABLES_H
#define SCOREP_USER_VARIABLES_H

#include <scorep/SCOREP_User_Types.h>

static const char* SCOREP_User_LastFileName __attribute__((unused));
static SCOREP_SourceFileHandle SCOREP_User_LastFileHandle __attribute__((unused));

#endif
